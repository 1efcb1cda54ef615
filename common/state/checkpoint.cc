#include "common/state/checkpoint.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/state/json_fields.h"
#include "common/state/migrate_v1.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc {
namespace state {
namespace {

using nlohmann::json;

constexpr std::uint32_t kVersion = 2;
// Between the definitions of the top level and those of the subscriptions. Base64 does not have it.
constexpr char kDefinitionsSeparator = '.';

// Adds members that are text already to an object, so that large parts are not serialized again.
std::string WithMembers(const json& object, std::string_view members) {
  std::string text = Dump(object);
  if (!members.empty()) text.replace(text.size() - 1, 1, ",").append(members).append("}");
  return text;
}

json WriteOffset(const Offset& offset) {
  return {{"sequence", offset.sequence}, {"token", offset.token}};
}

Offset ReadOffset(const json& object) {
  return {IntegerAt<std::uint64_t>(object, "sequence"), object.at("token")};
}

std::string WriteProgress(const Progress& progress) {
  json object{
      {"source", {{"engine", progress.source.engine}, {"identity", progress.source.identity}}},
      {"timeline", progress.timeline},
      {"owner", progress.owner},
      {"generation", progress.generation},
      {"offset", WriteOffset(progress.offset)},
      {"ordinalLimit", progress.ordinal_limit},
      {"horizon", progress.horizon},
      {"requestId", progress.request_id}};
  if (const auto& commit = progress.last_commit) {
    object["lastCommit"] = {{"end", WriteOffset(commit->end)},
                            {"xid", commit->xid},
                            {"unixMicros", commit->time.time_since_epoch().count()}};
  }
  if (progress.subscriptions) object["subscriptions"] = progress.subscriptions.ToText();
  const std::string_view tables =
      progress.tables ? std::string_view(progress.tables.ToText()) : "{}";
  return WithMembers(object, tables.substr(1, tables.size() - 2));
}

Progress ReadProgress(const json& object, std::string_view definitions, std::string_view where) {
  const json& source = object.at("source");
  Progress progress{.source = {source.at("engine"), source.at("identity")},
                    .timeline = IntegerAt<std::uint32_t>(object, "timeline"),
                    .owner = object.at("owner"),
                    .generation = IntegerAt<std::uint32_t>(object, "generation"),
                    .offset = ReadOffset(object.at("offset")),
                    .ordinal_limit = IntegerAt<std::uint64_t>(object, "ordinalLimit"),
                    .horizon = IntegerAt<Horizon>(object, "horizon"),
                    .request_id = object.at("requestId")};
  if (object.contains("lastCommit")) {
    const json& commit = object["lastCommit"];
    progress.last_commit = {ReadOffset(commit.at("end")), IntegerAt<std::uint64_t>(commit, "xid"),
                            TimeAt(commit)};
  }
  const std::vector<std::string_view> parts = Split(definitions, kDefinitionsSeparator);
  if (object.contains("revision") || object.contains("tables")) {
    progress.tables = SharedTables(ReadTrackedTables(
        object,
        Shared(definitions.empty() ? TableDefinitions() : ParseDefinitions(parts.front(), where))));
  }
  if (object.contains("subscriptions")) {
    progress.subscriptions = Shared(
        ParseSubscriptionTables(object["subscriptions"].get<std::string>(),
                                parts.size() > 1 ? ParseSubscriptionDefinitions(parts[1], where)
                                                 : SubscriptionDefinitions(),
                                where));
  }
  return progress;
}

Checkpoint ReadCheckpoint(const json& object, std::string_view where) {
  Checkpoint checkpoint{.epoch = IntegerAt<std::uint64_t>(object, "epoch"),
                        .lost = object.value("lost", false),
                        .drained = object.value("drained", false)};
  // Always written, so that a damaged name cannot pass for a stream that has not begun.
  if (!object.at("progress").is_null()) {
    checkpoint.progress = ReadProgress(object["progress"], object.value("definitions", ""), where);
  }
  for (const auto& [topic, end] : object.value("topicEnds", json::object_t())) {
    checkpoint.topic_ends[topic] = IntegerOf<std::int64_t>(end, "end of a topic");
  }
  if (object.contains("lastGap")) {
    const json& gap = object["lastGap"];
    checkpoint.gap = {{gap.at("reason"), gap.at("message"), TimeAt(gap)}, gap.at("open")};
  }
  if (object.contains("selection")) checkpoint.selection = ReadSelection(object["selection"]);
  if (object.contains("sourceState")) {
    if (!object["sourceState"].is_object()) throw std::invalid_argument("a bad sourceState");
    checkpoint.source_state = Dump(object["sourceState"]);
  }
  if (object.contains("handover")) {
    const json& handover = object["handover"];
    checkpoint.handover = {handover.at("from"), handover.at("to"), std::nullopt,
                           handover.at("released")};
    if (!handover.at("start").is_null()) {
      checkpoint.handover->start = ReadProgress(handover["start"], "", where);
    }
  }
  return checkpoint;
}

json InCurrentVersion(json object, std::string_view where) {
  const auto version = IntegerAt<std::uint32_t>(object, "version");
  if (version == 0) throw std::invalid_argument("a bad version");
  if (version > kVersion) {
    throw Error(kCheckpointTooNew, "{} has format version {}, and this program knows {}", where,
                version, kVersion);
  }
  if (version == 1) return MigrateV1(std::move(object));
  return object;
}

}  // namespace
}  // namespace state

std::string WriteCheckpoint(const Checkpoint& checkpoint) {
  nlohmann::json object{{"version", state::kVersion}, {"epoch", checkpoint.epoch}};
  if (checkpoint.lost) object["lost"] = true;
  if (checkpoint.drained) object["drained"] = true;
  if (const auto& gap = checkpoint.gap) {
    object["lastGap"] = {{"reason", gap->incident.reason},
                         {"message", gap->incident.message},
                         {"unixMicros", gap->incident.time.time_since_epoch().count()},
                         {"open", gap->open}};
  }
  if (checkpoint.selection) object["selection"] = state::ToJson(*checkpoint.selection);
  if (const auto& handover = checkpoint.handover) {
    const std::string start = handover->start ? state::WriteProgress(*handover->start) : "null";
    object["handover"] = {{"from", handover->from},
                          {"to", handover->to},
                          {"start", nlohmann::json::parse(start)},
                          {"released", handover->released}};
  }
  if (!checkpoint.topic_ends.empty()) object["topicEnds"] = checkpoint.topic_ends;
  if (checkpoint.progress && checkpoint.progress->tables) {
    object["definitions"] = WriteDefinitionsRecord(*checkpoint.progress);
  }
  std::string members = R"("progress":)";
  members += checkpoint.progress ? state::WriteProgress(*checkpoint.progress) : "null";
  if (!checkpoint.source_state.empty()) members += R"(,"sourceState":)" + checkpoint.source_state;
  return state::WithMembers(object, members) + "\n";
}

Checkpoint ParseCheckpoint(std::string_view text, std::string_view where) {
  return state::ReadOrRefuse(text, where, [&](nlohmann::json object) {
    return state::ReadCheckpoint(state::InCurrentVersion(std::move(object), where), where);
  });
}

std::string WriteStateRecord(const Progress& progress) {
  return state::WithMembers({{"version", state::kVersion}},
                            R"("progress":)" + state::WriteProgress(progress));
}

std::string WriteDefinitionsRecord(const Progress& progress) {
  std::string text = progress.tables->definitions.ToText();
  if (!progress.subscriptions) return text;
  return text + state::kDefinitionsSeparator + progress.subscriptions->definitions.ToText();
}

bool SharesDefinitions(const Progress& a, const Progress& b) {
  if (!a.tables || !b.tables || !a.tables->definitions.Is(b.tables->definitions)) return false;
  if (!a.subscriptions || !b.subscriptions) return a.subscriptions.Is(b.subscriptions);
  return a.subscriptions->definitions.Is(b.subscriptions->definitions);
}

Progress ParseStateRecord(std::string_view text, std::string_view where,
                          std::string_view definitions) {
  return state::ReadOrRefuse(text, where, [&](nlohmann::json object) {
    return state::ReadProgress(state::InCurrentVersion(std::move(object), where).at("progress"),
                               definitions, where);
  });
}

}  // namespace vastcdc
