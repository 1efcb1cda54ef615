#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/base/printable.h"
#include "common/spec/manifest.h"
#include "tests/fuzz/targets.h"
#include "worker/format/canal/canal_decoder.h"
#include "worker/format/debezium/decoder.h"
#include "worker/format/wal2json/decoder.h"
#include "worker/tail/key_filter.h"
#include "worker/tail/record_reader.h"
#include "worker/tail/since.h"

namespace vastcdc::fuzz {
namespace {

constexpr const char* kTailedManifest = R"(
    {apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: p},
     spec: {source: {host: h, database: d, user: u}, kafka: {brokers: ["b:1"]},
            tables: {include: [s.t]}}})";

// A record's value, its key, its old key, and what is typed after --key and --since.
std::array<std::string_view, 4> PartsOfRecord(std::string_view input) {
  constexpr std::string_view kBetween = "\n--\n";
  std::array<std::string_view, 4> parts;
  for (std::string_view& part : parts) {
    part = input.substr(0, input.find(kBetween));
    input.remove_prefix(std::min(input.size(), part.size() + kBetween.size()));
  }
  return parts;
}

tail::MessageReaders ReadersOfAllFormats() {
  tail::MessageReaders formats;
  formats.push_back(MakeCanalMessageReader());
  formats.push_back(debezium::MakeMessageReader());
  formats.push_back(wal2json::MakeMessageReader());
  return formats;
}

}  // namespace

void TopicRecords(std::string_view input) {
  static const Pipeline pipeline = ParseManifest(kTailedManifest, "the target");
  static const tail::TopicMap topics(pipeline, {}, std::nullopt);
  const auto [value, key, old_key, typed] = PartsOfRecord(input);
  const WallTime now(std::chrono::years(55));
  Require(tail::ParseSince(typed, now).value_or(now) >= WallTime(), "no time is before 1970");

  const tail::KeyFilter filter(typed);
  // Values are passed on as they are, so only compact JSON gives JSON.
  const bool is_sound = std::ranges::all_of(std::array{value, key, old_key}, [](auto part) {
    return part.empty() || (nlohmann::json::accept(part) && EscapeControls(part) == part);
  });
  const auto take = [&](const tail::Delivery& delivery, const tail::KnownTable*) {
    const std::string text = DeliveryAsText(delivery);
    const std::string json = DeliveryAsJson(delivery);
    Require(EscapeControls(text + json) == text + json, "a line has no control character");
    Require(IsUtf8(text), "a line is UTF-8");
    Require(!is_sound || nlohmann::json::accept(json), "a line of --json is JSON");
    for (const TypeKind kind : {TypeKind::kDecimal, TypeKind::kDate, TypeKind::kTimestamp}) {
      const TableSchema table{.columns = {{"id", {kind}}}};
      std::ignore = filter.Matches(delivery, &table);
    }
  };
  const BrowsedRecord browsed{.record = {.key = key, .value = value, .header = {"old", old_key}}};
  tail::RecordReader reader(ReadersOfAllFormats(), topics);
  std::ignore = reader.Read(browsed, {.subscription = &pipeline, .dead_letters = true}, take);
}

}  // namespace vastcdc::fuzz
