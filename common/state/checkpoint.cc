#include "common/state/checkpoint.h"

#include <algorithm>

#include "common/state/json_fields.h"
#include "common/state/migrate_v1.h"
#include "common/state/tracked_tables_json.h"

namespace vastcdc {
namespace state {
namespace {

using nlohmann::json;

constexpr std::uint32_t kVersion = 2;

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
  if (object.contains("revision") || object.contains("tables")) {
    TrackedTables tables = ReadTrackedTables(object);
    if (!definitions.empty()) tables.definitions = Shared(ParseDefinitions(definitions, where));
    const SubscriptionState& state = tables.subscription();
    const auto is_undefined = [&](const auto& entry) {
      return state.IsFormer(entry.first) && !tables.definitions->tables.contains(entry.first);
    };
    if (std::ranges::any_of(state.snapshots, is_undefined) ||
        std::ranges::any_of(state.unrepaired, is_undefined)) {
      throw std::invalid_argument("a dropped table without its definition");
    }
    progress.tables = SharedTables(std::move(tables));
  }
  return progress;
}

json WritePatterns(const std::vector<TablePattern>& patterns) {
  json texts = json::array();
  for (const TablePattern& pattern : patterns) texts.push_back(pattern.text());
  return texts;
}

std::vector<TablePattern> ReadPatterns(const json& texts) {
  std::vector<TablePattern> patterns;
  for (const std::string& text : texts.get<std::vector<std::string>>()) {
    patterns.push_back(Need(TablePattern::Parse(text), "pattern"));
  }
  return patterns;
}

Checkpoint ReadCheckpoint(const json& object, std::string_view where) {
  Checkpoint checkpoint{.epoch = IntegerAt<std::uint64_t>(object, "epoch"),
                        .lost = object.value("lost", false)};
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
  if (object.contains("selection")) {
    checkpoint.selection = {ReadPatterns(object["selection"].at("include")),
                            ReadPatterns(object["selection"].at("exclude"))};
  }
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
  if (const auto& gap = checkpoint.gap) {
    object["lastGap"] = {{"reason", gap->incident.reason},
                         {"message", gap->incident.message},
                         {"unixMicros", gap->incident.time.time_since_epoch().count()},
                         {"open", gap->open}};
  }
  if (const auto& selection = checkpoint.selection) {
    object["selection"] = {{"include", state::WritePatterns(selection->include)},
                           {"exclude", state::WritePatterns(selection->exclude)}};
  }
  if (const auto& handover = checkpoint.handover) {
    const std::string start = handover->start ? state::WriteProgress(*handover->start) : "null";
    object["handover"] = {{"from", handover->from},
                          {"to", handover->to},
                          {"start", nlohmann::json::parse(start)},
                          {"released", handover->released}};
  }
  if (!checkpoint.topic_ends.empty()) object["topicEnds"] = checkpoint.topic_ends;
  if (checkpoint.progress && checkpoint.progress->tables) {
    object["definitions"] = checkpoint.progress->tables->definitions.ToText();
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

Progress ParseStateRecord(std::string_view text, std::string_view where,
                          std::string_view definitions) {
  return state::ReadOrRefuse(text, where, [&](nlohmann::json object) {
    return state::ReadProgress(state::InCurrentVersion(std::move(object), where).at("progress"),
                               definitions, where);
  });
}

}  // namespace vastcdc
