#include <poll.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/spec/subscriptions.h"
#include "worker/cli/commands.h"
#include "worker/cli/inputs.h"
#include "worker/format/canal/canal_decoder.h"
#include "worker/format/debezium/avro_decoder.h"
#include "worker/format/debezium/decoder.h"
#include "worker/format/wal2json/decoder.h"
#include "worker/sink/causes.h"
#include "worker/sink/kafka/kafka_browser.h"
#include "worker/tail/since.h"
#include "worker/tail/tail.h"

namespace vastcdc::cli {
namespace {

constexpr std::uint64_t kUsualLastChanges = 10;
constexpr Duration kStateRecordWait = 3s;

tail::Query QueryOf(const Pipeline& pipeline, const Arguments& arguments) {
  const TailArguments& given = arguments.tail;
  tail::Query query{.table = ParseTableOption(given.table),
                    .since = tail::ParseSince(given.since, WallNow()),
                    .last = given.last,
                    .json = arguments.json};
  if (!arguments.subscription.empty()) {
    query.subscription = SubscriptionsNamed(pipeline, arguments.subscription).front();
  }
  for (const std::string& key : given.keys) query.keys.emplace_back(key);
  if (!query.last && !query.since && query.keys.empty()) query.last = kUsualLastChanges;
  return query;
}

tail::MessageReaders AllMessageReaders(const Inputs& inputs) {
  tail::MessageReaders formats;
  formats.push_back(MakeCanalMessageReader());
  formats.push_back(debezium::MakeMessageReader());
  formats.push_back(wal2json::MakeMessageReader());
  if (const auto& registry = inputs.pipeline.kafka.schema_registry) {
    formats.push_back(debezium::MakeAvroMessageReader(
        std::make_shared<avro::Registry>(*registry, inputs.secrets)));
  }
  return formats;
}

// It only adds to what the messages say, so its lack is no failure.
std::optional<Progress> FindStoredProgress(Inputs& inputs, const Arguments& arguments) {
  try {
    if (auto progress = inputs.Peek(arguments).Load().progress) return progress;
  } catch (const Error& error) {
    log::Warn("going on without the checkpoint: {}", error.what());
  }
  try {
    const WaitContext wait{.deadline = Now() + kStateRecordWait};
    return inputs.sources.first.connectors.OpenSinkReader(inputs.pipeline, wait)->PeekProgress();
  } catch (const Error& error) {
    log::Debug("going on without the state record: {}", error.what());
    return std::nullopt;
  }
}

bool IsOutputClosed() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) > 0;
}

// Not through the log, whose level is the worker's business.
void Remark(const std::string& text) {
  WriteAll(STDERR_FILENO, text + "\n", "the standard error", kOutputFailed);
}

std::string SomeOf(const std::set<std::string>& topics) {
  if (topics.size() == 1) return *topics.begin();
  return fmt::format("{} and {} more", *topics.begin(), topics.size() - 1);
}

void RemarkOnUnreadable(std::uint64_t records) {
  if (records > 0) Remark(fmt::format("Records in no known format were left out: {}.", records));
}

// People take an empty answer to mean that nothing was sent, so all that limits it is told.
void RemarkOnPast(const tail::Tally& tally, const tail::Query& query, bool follows) {
  const bool lacks_matches = tally.printed == 0 && !follows;
  if (lacks_matches) {
    Remark(tally.topics.empty()
               ? "No change matched: Kafka shows no topic of this pipeline that could have one."
               : fmt::format("No change matched. Topics read: {}.", tally.topics.size()));
  }
  if (!tally.expired.empty() && (!query.last || tally.printed < *query.last)) {
    Remark(fmt::format("Older records have expired from {}.", SomeOf(tally.expired)));
  }
  if (!tally.missing.empty()) {
    Remark(fmt::format("Topics that do not exist, or that this login may not see: {}.",
                       SomeOf(tally.missing)));
  }
  if (!tally.skipped.empty()) {
    Remark(
        fmt::format("Topics that end with other writers' records, or cannot be read, were left "
                    "out: {}.",
                    SomeOf(tally.skipped)));
  }
  if (tally.foreign > 0) {
    Remark(fmt::format("Records of other writers were left out: {}.", tally.foreign));
  }
  if (lacks_matches && (tally.foreign > 0 || !tally.skipped.empty())) {
    Remark("If an operator with a clusterName runs this pipeline, give --cluster-name.");
  }
  RemarkOnUnreadable(tally.unreadable);
  if (tally.without_commit_time > 0 && !query.json) {
    Remark("[time sent] marks a record without a commit time. It is shown with Kafka's time.");
  }
}

int PrintTail(Inputs& inputs, const Arguments& arguments) {
  const Pipeline& pipeline = inputs.pipeline;
  const tail::Query query = QueryOf(pipeline, arguments);
  bool is_following = false;
  const auto on_stall = [&](const std::optional<Error>& stall) {
    if (stall && !is_following) throw Error(*stall);
    if (stall) log::Warn("{}", stall->what());
  };
  const auto browser =
      kafka::OpenTopicBrowser(pipeline.kafka, inputs.secrets, {.on_stall = on_stall});
  const tail::TopicMap topics(pipeline, inputs.secrets, FindStoredProgress(inputs, arguments));
  tail::Tail reading(
      pipeline, topics, *browser, AllMessageReaders(inputs), query, [](std::string_view line) {
        WriteAll(STDOUT_FILENO, std::string(line) + "\n", "the standard output", kOutputFailed);
      });
  reading.PrintPast();
  const tail::Tally& tally = reading.tally();
  RemarkOnPast(tally, query, arguments.tail.follow);
  is_following = arguments.tail.follow;
  while (is_following && !IsOutputClosed()) {
    const std::uint64_t unreadable = tally.unreadable;
    reading.PrintNews();
    RemarkOnUnreadable(tally.unreadable - unreadable);
  }
  if (!tally.refused.empty()) return kExitFailed;
  return tally.printed > 0 || is_following ? 0 : kExitNoMatch;
}

}  // namespace

std::optional<TablePattern> ParseTableOption(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<TablePattern> pattern = TablePattern::Parse(text);
  return pattern ? pattern : TablePattern::Parse("*." + text);
}

// It holds no signal, so Ctrl-C ends it at once. Its temporary files have no names.
int Tail(const Arguments& arguments) {
  return ExitStatusOf([&] {
    Inputs inputs(arguments);
    try {
      return PrintTail(inputs, arguments);
    } catch (const Error& error) {
      if (error.cause() == kOutputFailed && IsOutputClosed()) return 0;
      throw;
    }
  });
}

}  // namespace vastcdc::cli
