#include "common/state/checkpoint.h"

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/spec/causes.h"

namespace vastcdc {
namespace {

using nlohmann::json;

constexpr std::uint32_t kVersion = 2;

template <typename T>
T Need(std::optional<T> value, const char* field) {
  if (!value) throw std::invalid_argument(fmt::format("a bad {}", field));
  return std::move(*value);
}

// json's own conversion would wrap a negative or oversized number without a word.
template <std::integral T>
T IntegerAt(const json& object, const char* field) {
  const json& value = object.at(field);
  return Need(value.is_number() ? ParseInteger<T>(value.dump()) : std::nullopt, field);
}

Lsn LsnAt(const json& object, const char* field) {
  return Need(Lsn::Parse(object.at(field).get<std::string>()), field);
}

WallTime TimeAt(const json& object) {
  return WallTime(std::chrono::microseconds(IntegerAt<std::int64_t>(object, "unixMicros")));
}

json ToJson(const TableName& name) { return json::array({name.schema, name.table}); }

TableName ReadTableName(const json& pair) { return {pair.at(0), pair.at(1)}; }

json ToJson(const NameHistory& history) {
  json object{{"names", json::array()}};
  for (const TableName& name : history.names) object["names"].push_back(ToJson(name));
  for (const auto& [number, column] : history.columns) {
    object[column.dropped ? "droppedColumns" : "columns"][std::to_string(number)] = column.names;
  }
  if (history.left_out_for) object["leftOutFor"] = *history.left_out_for;
  if (history.dropped_by) object["droppedBy"] = history.dropped_by->ToString();
  return object;
}

NameHistory ReadNameHistory(const json& object) {
  NameHistory history;
  for (const json& name : object.at("names").get<json::array_t>()) {
    history.names.push_back(ReadTableName(name));
  }
  for (const bool dropped : {false, true}) {
    for (const auto& [number, names] :
         object.value(dropped ? "droppedColumns" : "columns", json::object_t())) {
      if (names.empty()) throw std::invalid_argument("a column without a name");
      history.columns[Need(ParseInteger<std::int32_t>(number), "column number")] = {names, dropped};
    }
  }
  if (object.contains("leftOutFor")) history.left_out_for = object["leftOutFor"].get<std::string>();
  if (object.contains("droppedBy")) history.dropped_by = LsnAt(object, "droppedBy");
  return history;
}

json ToJson(const SafeRestarts& restarts) {
  json object{{"limit", restarts.limit.ToString()},
              {"waits", restarts.waits},
              {"unixMicros", restarts.wait_ends.time_since_epoch().count()}};
  for (const SafeRestarts::Range& range : restarts.ranges) {
    object["ranges"].push_back(
        {{"from", range.from.ToString()}, {"until", range.until.ToString()}, {"xid", range.xid}});
  }
  return object;
}

SafeRestarts ReadSafeRestarts(const json& object) {
  SafeRestarts restarts{.limit = LsnAt(object, "limit"),
                        .waits = IntegerAt<std::uint32_t>(object, "waits"),
                        .wait_ends = TimeAt(object)};
  for (const json& range : object.at("ranges").get<json::array_t>()) {
    restarts.ranges.push_back(
        {LsnAt(range, "from"), LsnAt(range, "until"), IntegerAt<std::uint64_t>(range, "xid")});
  }
  if (restarts.ranges.empty()) throw std::invalid_argument("no ranges");
  return restarts;
}

json ToJson(const CopyPlan& plan) {
  json object{{"revision", plan.revision},
              {"whole", json::array()},
              {"changesOnly", json::array()},
              {"owed", json::object()}};
  for (const auto& [id, whole] : plan.known) object[whole ? "whole" : "changesOnly"].push_back(id);
  object["memberships"] = plan.memberships;
  for (const auto& [id, fingerprint] : plan.fingerprints) {
    object["fingerprints"].push_back({id, fingerprint.publication, fingerprint.files});
  }
  for (const auto& [id, history] : plan.names)
    object["names"][std::to_string(id)] = ToJson(history);
  for (const auto& [id, copy] : plan.owed) {
    // Most are waiting, and then take no room.
    json& entry = object["owed"][std::to_string(id)] = json::object();
    if (copy.begun) entry["begun"] = true;
    if (copy.resync) entry["resync"] = true;
    if (copy.was_copy) entry["wasCopy"] = true;
    if (copy.optional) entry["optional"] = true;
    if (!copy.bookmark.empty()) entry["bookmark"] = copy.bookmark;
    if (copy.rows > 0) entry["rows"] = copy.rows;
  }
  return object;
}

json ToJson(const UserType& type) {
  using enum UserType::Kind;
  if (type.kind == kDomain) return {{"base", type.base}, {"modifier", type.modifier}};
  return {{type.kind == kSet ? "set" : "enum", type.labels}};
}

UserType ReadUserType(const json& object) {
  using enum UserType::Kind;
  if (object.contains("set")) return {kSet, object.at("set")};
  if (object.contains("enum")) return {kEnum, object.at("enum")};
  return {.kind = kDomain,
          .base = IntegerAt<std::uint32_t>(object, "base"),
          .modifier = IntegerAt<std::int32_t>(object, "modifier")};
}

TableId ReadTableId(const std::string& text) {
  return Need(ParseInteger<TableId>(text), "table id");
}

CopyPlan ReadCopyPlan(const json& object) {
  CopyPlan plan{.revision = IntegerAt<std::uint64_t>(object, "revision")};
  for (const bool whole : {true, false}) {
    for (const json& id : object.at(whole ? "whole" : "changesOnly").get<json::array_t>()) {
      plan.known[ReadTableId(id.dump())] = whole;
    }
  }
  for (const auto& [id, entry] : object.at("owed").get<json::object_t>()) {
    plan.owed[ReadTableId(id)] = {
        .begun = entry.value("begun", false),
        .resync = entry.value("resync", false),
        .was_copy = entry.value("wasCopy", false),
        .optional = entry.value("optional", false),
        .bookmark = entry.value("bookmark", ""),
        .rows = entry.contains("rows") ? IntegerAt<std::uint64_t>(entry, "rows") : 0};
  }
  const auto number = [](const json& list, std::size_t i) {
    return ReadTableId(list.at(i).dump());
  };
  for (const json& pair : object.at("memberships").get<json::array_t>()) {
    plan.memberships[number(pair, 0)] = number(pair, 1);
  }
  for (const json& list : object.value("fingerprints", json::array_t())) {
    plan.fingerprints[number(list, 0)] = {number(list, 1), number(list, 2)};
  }
  for (const auto& [id, history] : object.value("names", json::object_t())) {
    plan.names[ReadTableId(id)] = ReadNameHistory(history);
  }
  return plan;
}

json ToJson(const Progress& progress) {
  json object{{"systemId", progress.source.system_id},
              {"database", progress.source.database},
              {"slot", progress.source.slot},
              {"timeline", progress.timeline},
              {"owner", progress.owner},
              {"generation", progress.generation},
              {"position", progress.position.ToString()},
              {"requestId", progress.request_id}};
  if (const auto& commit = progress.last_commit) {
    object["lastCommit"] = {{"end", commit->end.ToString()},
                            {"xid", commit->xid},
                            {"unixMicros", commit->time.time_since_epoch().count()}};
  }
  if (progress.copies) object["copies"] = ToJson(*progress.copies);
  return object;
}

Progress ReadProgress(const json& object) {
  Progress progress{.source = {object.at("systemId"), object.at("database"), object.at("slot")},
                    .timeline = IntegerAt<std::uint32_t>(object, "timeline"),
                    .owner = object.at("owner"),
                    .generation = IntegerAt<std::uint32_t>(object, "generation"),
                    .position = LsnAt(object, "position"),
                    .request_id = object.at("requestId")};
  if (object.contains("lastCommit")) {
    const json& commit = object["lastCommit"];
    progress.last_commit = {LsnAt(commit, "end"), IntegerAt<std::uint64_t>(commit, "xid"),
                            TimeAt(commit)};
  }
  if (object.contains("copies")) progress.copies = SharedPlan(ReadCopyPlan(object["copies"]));
  return progress;
}

json ToJson(const std::vector<TablePattern>& patterns) {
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

// The checkpoint has one for each table and partition, so what is zero takes no room.
void AddTrace(json& object, const TableTrace& trace) {
  if (trace.file != 0) object["file"] = trace.file;
  if (trace.toast != 0) object["toast"] = trace.toast;
  if (trace.lapses != 0) object["lapses"] = trace.lapses;
  if (trace.attached_by != 0) object["attachedBy"] = trace.attached_by;
}

TableTrace ReadTrace(const json& object) {
  const auto number = [&](const char* field) {
    return object.contains(field) ? IntegerAt<std::uint32_t>(object, field) : 0;
  };
  return {.file = number("file"),
          .toast = number("toast"),
          .lapses = number("lapses"),
          .attached_by = number("attachedBy")};
}

json ToJson(const NamedTable& table) {
  json object{{"name", ToJson(table.name)}, {"id", table.id}};
  if (table.root) object["root"] = ToJson(*table.root);
  for (const auto& [column, type] : table.modifiers) {
    object["modifiers"][column] = json::array({type.type, type.modifier});
  }
  if (table.since != Lsn()) object["since"] = table.since.ToString();
  if (table.until) object["until"] = table.until->ToString();
  if (table.partition != 0) object["partition"] = table.partition;
  AddTrace(object, table.trace);
  return object;
}

NamedTable ReadNamedTable(const json& object) {
  NamedTable table{.name = ReadTableName(object.at("name")),
                   .id = IntegerAt<TableId>(object, "id")};
  if (object.contains("root")) table.root = ReadTableName(object["root"]);
  for (const auto& [column, pair] : object.value("modifiers", json::object_t())) {
    table.modifiers[column] = {Need(ParseInteger<std::uint32_t>(pair.at(0).dump()), "type"),
                               Need(ParseInteger<std::int32_t>(pair.at(1).dump()), "modifier")};
  }
  if (object.contains("since")) table.since = LsnAt(object, "since");
  if (object.contains("until")) table.until = LsnAt(object, "until");
  if (object.contains("partition")) table.partition = IntegerAt<TableId>(object, "partition");
  table.trace = ReadTrace(object);
  return table;
}

Checkpoint ReadCheckpoint(const json& object) {
  Checkpoint checkpoint{.epoch = IntegerAt<std::uint64_t>(object, "epoch"),
                        .lost = object.value("lost", false)};
  // Always written, so that a damaged name cannot pass for a stream that has not begun.
  if (!object.at("progress").is_null()) checkpoint.progress = ReadProgress(object["progress"]);
  if (object.contains("tables")) {
    checkpoint.selection = {ReadPatterns(object["tables"].at("include")),
                            ReadPatterns(object["tables"].at("exclude"))};
  }
  for (const auto& [id, columns] : object.value("keys", json::object_t())) {
    checkpoint.keys[ReadTableId(id)] = columns;
  }
  for (const auto& [id, type] : object.value("types", json::object_t())) {
    checkpoint.types[Need(ParseInteger<std::uint32_t>(id), "type id")] = ReadUserType(type);
  }
  for (const auto& [id, digest] : object.value("columnDigests", json::object_t())) {
    checkpoint.column_digests[ReadTableId(id)] = digest;
  }
  for (const json& table : object.value("roster", json::array_t())) {
    checkpoint.roster.push_back(ReadNamedTable(table));
  }
  if (object.contains("safeRestarts")) {
    checkpoint.safe_restarts = ReadSafeRestarts(object["safeRestarts"]);
  }
  if (object.contains("lastGap")) {
    const json& gap = object["lastGap"];
    checkpoint.last_gap = {gap.at("reason"), gap.at("message"), TimeAt(gap)};
    checkpoint.gap_open = gap.at("open");
  }
  return checkpoint;
}

template <typename Reader>
auto ParseVersioned(std::string_view text, std::string_view where, Reader read) {
  const auto refuse_deep = [](int depth, json::parse_event_t, const json&) {
    if (depth > 16) throw std::invalid_argument("too many levels");
    return true;
  };
  try {
    const json object = json::parse(text, refuse_deep);
    const auto version = IntegerAt<std::uint32_t>(object, "version");
    if (version == 0) throw std::invalid_argument("a bad version");
    if (version > kVersion) {
      throw Error(kCheckpointTooNew, "{} has format version {}, and this program knows {}", where,
                  version, kVersion);
    }
    return read(object);
  } catch (const json::parse_error& error) {
    throw Error(kCheckpointDamaged, "{} is not valid JSON at byte {}", where, error.byte);
  } catch (const json::exception& error) {
    throw Error(kCheckpointDamaged, "{} has a missing or wrong field: {}", where, error.what());
  } catch (const std::invalid_argument& error) {
    throw Error(kCheckpointDamaged, "{} has {}", where, error.what());
  }
}

}  // namespace

Lsn ConfirmablePosition(const Checkpoint& checkpoint) {
  const Lsn delivered = checkpoint.progress->position;
  const std::optional<SafeRestarts>& restarts = checkpoint.safe_restarts;
  if (!restarts) return delivered;
  const Lsn position = std::min(delivered, restarts->limit);
  // The server moves restart_lsn only together with the position, so a byte is kept in hand for a
  // start that has to move it into the last range.
  const bool keeps_byte = restarts->ranges.size() > 1 && position != Lsn();
  return keeps_byte ? Lsn(position.offset() - 1) : position;
}

std::string WriteCheckpoint(const Checkpoint& checkpoint) {
  json object{{"version", kVersion},
              {"epoch", checkpoint.epoch},
              {"progress", checkpoint.progress ? ToJson(*checkpoint.progress) : json()}};
  if (checkpoint.lost) object["lost"] = true;
  if (const auto& selection = checkpoint.selection) {
    object["tables"] = {{"include", ToJson(selection->include)},
                        {"exclude", ToJson(selection->exclude)}};
  }
  for (const auto& [id, columns] : checkpoint.keys) object["keys"][std::to_string(id)] = columns;
  for (const auto& [id, type] : checkpoint.types) {
    object["types"][std::to_string(id)] = ToJson(type);
  }
  for (const auto& [id, digest] : checkpoint.column_digests) {
    object["columnDigests"][std::to_string(id)] = digest;
  }
  for (const NamedTable& table : checkpoint.roster) object["roster"].push_back(ToJson(table));
  if (checkpoint.safe_restarts) object["safeRestarts"] = ToJson(*checkpoint.safe_restarts);
  if (const auto& gap = checkpoint.last_gap) {
    object["lastGap"] = {{"reason", gap->reason},
                         {"message", gap->message},
                         {"open", checkpoint.gap_open},
                         {"unixMicros", gap->time.time_since_epoch().count()}};
  }
  return object.dump(-1, ' ', false, json::error_handler_t::replace) + "\n";
}

Checkpoint ParseCheckpoint(std::string_view text, std::string_view where) {
  return ParseVersioned(text, where, ReadCheckpoint);
}

std::string WriteStateRecord(const Progress& progress) {
  return json{{"version", kVersion}, {"progress", ToJson(progress)}}.dump();
}

Progress ParseStateRecord(std::string_view text, std::string_view where) {
  return ParseVersioned(text, where,
                        [](const json& object) { return ReadProgress(object.at("progress")); });
}

}  // namespace vastcdc
