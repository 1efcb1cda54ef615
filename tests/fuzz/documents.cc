#include <algorithm>

#include "common/base/base64.h"
#include "common/base/compression.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "common/spec/names.h"
#include "common/state/checkpoint.h"
#include "tests/fuzz/targets.h"
#include "worker/source/postgres/source_state.h"

namespace vastcdc::fuzz {
namespace {

// A refusal of what we wrote ourselves must not pass for a refusal of the input.
template <typename T, typename Parser>
void RequireRoundTrip(const T& value, const std::string& written, Parser parse) {
  try {
    Require(parse(written, "the copy") == value, "what is written is read back the same");
  } catch (const Error& error) {
    Require(false, error.what());
  }
}

bool IsTopicName(std::string_view name) {
  return !name.empty() && name.size() <= 249 && std::ranges::all_of(name, [](char c) {
    return IsDigit(c) || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z') || Contains("._-", {&c, 1});
  });
}

}  // namespace

void StoredState(std::string_view input) {
  if (Contains(input, "epoch")) {
    const Checkpoint checkpoint = ParseCheckpoint(input, "the input");
    RequireRoundTrip(checkpoint, WriteCheckpoint(checkpoint), ParseCheckpoint);
    const postgres::SourceState state = postgres::ParseSourceState(checkpoint.source_state);
    RequireRoundTrip(state, postgres::WriteSourceState(state),
                     [](std::string_view text, auto) { return postgres::ParseSourceState(text); });
  }
  const Progress progress = ParseStateRecord(input, "the input");
  RequireRoundTrip(
      progress, WriteStateRecord(progress),
      [](std::string_view text, std::string_view where) { return ParseStateRecord(text, where); });
}

void Definitions(std::string_view input) {
  // Few mutations of a frame would reach the JSON, so an input can be either.
  const std::string frame = input.starts_with('{') ? Compress(input) : std::string(input);
  const TableDefinitions definitions = ParseDefinitions(ToBase64(frame), "the input");
  RequireRoundTrip(definitions, Serialize(definitions), ParseDefinitions);
}

void Manifest(std::string_view input) {
  try {
    const Pipeline pipeline = ParseManifest(std::string(input), "input.yaml");
    const TableName table{"public", pipeline.source.user};
    Require(IsTopicName(TopicFor(pipeline, table)), "a table's topic has a legal name");
    Require(IsTopicName(pipeline.kafka.state_topic), "the state topic has a legal name");
    Require(pipeline.checkpoint_interval > 0s, "the checkpoint interval is above zero");
    (void)pipeline.tables.selection.Selects(table);
  } catch (const Error& error) {
    Require(error.message().starts_with("input.yaml:"), "a refusal names the file and line");
    Require(IsUtf8(error.what()), "a refusal is UTF-8");
  }
}

}  // namespace vastcdc::fuzz
