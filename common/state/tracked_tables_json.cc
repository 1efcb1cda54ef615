#include "common/state/tracked_tables_json.h"

#include <algorithm>
#include <array>

#include "common/state/json_fields.h"

namespace vastcdc::state {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 2> kPhaseNames{"pending", "running"};
constexpr std::array<std::string_view, 3> kKindNames{"copy", "resync", "resyncForCopy"};
constexpr std::array<std::string_view, 3> kTriggerNames{"ddl", "loss", "request"};

// The first value takes no room, since thousands of tables can be waiting for their copies.
template <typename Enum>
void PutEnum(json& object, const char* field, Enum value, const auto& names) {
  if (value != Enum()) object[field] = names.at(static_cast<std::size_t>(value));
}

template <typename Enum>
Enum EnumAt(const json& object, const char* field, const auto& names) {
  const auto found = std::ranges::find(names, object.value(field, std::string(names.front())));
  if (found == names.end()) throw std::invalid_argument(fmt::format("a bad {}", field));
  return static_cast<Enum>(found - names.begin());
}

json WriteNameHistory(const NameHistory& history) {
  json object{{"names", json::array()}};
  for (const TableName& name : history.names) object["names"].push_back(ToJson(name));
  for (const auto& [number, column] : history.columns) {
    object[column.dropped ? "droppedColumns" : "columns"][std::to_string(number)] = column.names;
  }
  if (history.left_out_for) object["leftOutFor"] = *history.left_out_for;
  if (history.dropped_by) object["droppedBy"] = *history.dropped_by;
  return object;
}

NameHistory ReadNameHistory(const json& object) {
  NameHistory history;
  for (const json& name : object.at("names").get<json::array_t>()) {
    history.names.push_back(TableNameOf(name));
  }
  for (const bool dropped : {false, true}) {
    for (const auto& [number, names] :
         object.value(dropped ? "droppedColumns" : "columns", json::object_t())) {
      if (names.empty()) throw std::invalid_argument("a column without a name");
      history.columns[Need(ParseInteger<std::int32_t>(number), "column number")] = {names, dropped};
    }
  }
  if (object.contains("leftOutFor")) history.left_out_for = object["leftOutFor"].get<std::string>();
  if (object.contains("droppedBy")) {
    history.dropped_by = IntegerAt<std::uint64_t>(object, "droppedBy");
  }
  return history;
}

json WriteScope(const RowScope& scope) {
  json object = json::object();
  if (scope.since) object["since"] = *scope.since;
  if (!scope.parts.empty()) object["parts"] = scope.parts;
  if (!scope.columns.empty()) object["columns"] = scope.columns;
  return object;
}

RowScope ReadScope(const json& object) {
  RowScope scope{.columns = object.value("columns", std::set<std::string>())};
  if (object.contains("since")) scope.since = IntegerAt<Horizon>(object, "since");
  for (const json& id : object.value("parts", json::array_t())) {
    scope.parts.insert(IntegerOf<std::uint32_t>(id, "id"));
  }
  return scope;
}

json WriteRepair(const Repair& repair) {
  json object{{"added", WriteScope(repair.added)},
              {"changed", WriteScope(repair.changed)},
              {"removed", repair.removed},
              {"cause", repair.cause}};
  PutEnum(object, "trigger", repair.trigger, kTriggerNames);
  if (repair.topic_lost) object["topicLost"] = true;
  if (repair.former) object["formerTable"] = repair.former->boundary;
  return object;
}

Repair ReadRepair(const json& object) {
  Repair repair{.trigger = EnumAt<Repair::Trigger>(object, "trigger", kTriggerNames),
                .added = ReadScope(object.at("added")),
                .changed = ReadScope(object.at("changed")),
                .removed = object.at("removed"),
                .topic_lost = object.value("topicLost", false),
                .cause = object.at("cause")};
  if (object.contains("formerTable")) repair.former = {object["formerTable"].get<std::string>()};
  return repair;
}

json WriteWhere(const Where& where) {
  json items = json::array();
  for (const Condition& condition : where) {
    items.push_back({{"column", condition.column}, {"values", condition.values}});
    PutEnum(items.back(), "operator", condition.op, kOperatorNames);
  }
  return items;
}

Where ReadStoredWhere(const json& items) {
  Where where;
  for (const json& item : items.get_ref<const json::array_t&>()) {
    where.push_back({item.at("column"),
                     EnumAt<Condition::Operator>(item, "operator", kOperatorNames),
                     item.at("values")});
  }
  return where;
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

json WriteSubscription(const SubscriptionState& subscription) {
  json object{{"changesOnly", json::object()}, {"snapshots", json::object()}};
  for (const auto& [id, since] : subscription.changes_only) {
    object["changesOnly"][std::to_string(id)] = since;
  }
  if (!subscription.renamed.empty()) object["renamed"] = subscription.renamed;
  for (const auto& [id, digest] : subscription.filters)
    object["filters"][std::to_string(id)] = digest;
  if (!subscription.refiltered.empty()) object["refiltered"] = subscription.refiltered;
  if (!subscription.filtered.empty()) object["filtered"] = subscription.filtered;
  if (!subscription.redacted.empty()) object["redacted"] = subscription.redacted;
  if (!subscription.topics.empty()) object["topics"] = subscription.topics;
  if (subscription.missed_since) object["missedSince"] = *subscription.missed_since;
  if (subscription.started_as != 0) object["startedAs"] = subscription.started_as;
  if (subscription.selection) object["selection"] = ToJson(*subscription.selection);
  // After a gap, thousands of tables share one repair.
  std::map<json, std::size_t> places;
  const auto place_of = [&](json repair) {
    const auto [entry, is_new] = places.try_emplace(std::move(repair), places.size());
    if (is_new) object["repairs"].push_back(entry->first);
    return entry->second;
  };
  for (const auto& [id, unrepaired] : subscription.unrepaired) {
    json repair = WriteRepair(unrepaired.repair);
    repair["obstacle"] = unrepaired.obstacle;
    object["unrepaired"][std::to_string(id)] = place_of(std::move(repair));
  }
  for (const auto& [id, repair] : subscription.deferred) {
    object["deferred"][std::to_string(id)] = place_of(WriteRepair(repair));
  }
  for (const auto& [id, snapshot] : subscription.snapshots) {
    json& entry = object["snapshots"][std::to_string(id)] = json::object();
    if (snapshot.repair) entry["repair"] = place_of(WriteRepair(*snapshot.repair));
    PutEnum(entry, "phase", snapshot.phase, kPhaseNames);
    PutEnum(entry, "kind", snapshot.kind, kKindNames);
    if (snapshot.optional) entry["optional"] = true;
    if (snapshot.rows > 0) entry["rows"] = snapshot.rows;
    for (const Where& where : snapshot.only) entry["only"].push_back(WriteWhere(where));
    for (const KeyRange& range : snapshot.ranges) {
      entry["ranges"].push_back({{"after", range.after}, {"until", range.until}});
    }
  }
  return object;
}

SubscriptionState ReadSubscription(const json& object) {
  SubscriptionState subscription;
  for (const auto& [id, since] : object.at("changesOnly").get<json::object_t>()) {
    subscription.changes_only[IdOf(id)] = IntegerOf<Horizon>(since, "horizon");
  }
  for (const json& id : object.value("renamed", json::array_t())) {
    subscription.renamed.insert(IntegerOf<TableId>(id, "table"));
  }
  for (const auto& [id, digest] : object.value("filters", json::object_t())) {
    subscription.filters[IdOf(id)] = IntegerOf<std::uint32_t>(digest, "filter");
  }
  for (const auto& [key, ids] : {std::pair{"refiltered", &subscription.refiltered},
                                 {"filtered", &subscription.filtered},
                                 {"redacted", &subscription.redacted}}) {
    for (const json& id : object.value(key, json::array_t()))
      ids->insert(IntegerOf<TableId>(id, "table"));
  }
  subscription.topics = object.value("topics", std::set<std::string>());
  if (object.contains("missedSince"))
    subscription.missed_since = IntegerAt<Horizon>(object, "missedSince");
  subscription.started_as = IntegerOrZeroAt<std::uint32_t>(object, "startedAs");
  if (object.contains("selection")) subscription.selection = ReadSelection(object["selection"]);
  const auto repair_at = [&](const json& place) -> const json& {
    return object.at("repairs").at(IntegerOf<std::size_t>(place, "repair"));
  };
  for (const auto& [id, place] : object.value("unrepaired", json::object_t())) {
    subscription.unrepaired[IdOf(id)] = {ReadRepair(repair_at(place)),
                                         repair_at(place).at("obstacle")};
  }
  for (const auto& [id, place] : object.value("deferred", json::object_t())) {
    subscription.deferred[IdOf(id)] = ReadRepair(repair_at(place));
  }
  for (const auto& [id, entry] : object.at("snapshots").get<json::object_t>()) {
    TableSnapshot& snapshot = subscription.snapshots[IdOf(id)] = {
        .phase = EnumAt<TableSnapshot::Phase>(entry, "phase", kPhaseNames),
        .kind = EnumAt<TableSnapshot::Kind>(entry, "kind", kKindNames),
        .optional = entry.value("optional", false),
        .rows = IntegerOrZeroAt<std::uint64_t>(entry, "rows")};
    if (entry.contains("repair") || snapshot.is_resync()) {
      snapshot.repair = ReadRepair(repair_at(entry.at("repair")));
    }
    for (const json& where : entry.value("only", json::array_t()))
      snapshot.only.push_back(ReadStoredWhere(where));
    for (const json& range : entry.value("ranges", json::array_t())) {
      snapshot.ranges.push_back({range.at("after"), range.at("until")});
    }
  }
  return subscription;
}

}  // namespace

json ToJson(const TrackedTables& tables) {
  json object{{"revision", tables.revision}, {"tables", json::object()}};
  for (const auto& [id, fingerprint] : tables.fingerprints) {
    object["tables"][std::to_string(id)] = fingerprint;
  }
  for (const auto& [id, history] : tables.names) {
    object["names"][std::to_string(id)] = WriteNameHistory(history);
  }
  object["state"] = WriteSubscription(tables.state);
  return object;
}

json ToJson(const TableSelection& selection) {
  return {{"include", WritePatterns(selection.include)},
          {"exclude", WritePatterns(selection.exclude)}};
}

TableSelection ReadSelection(const json& object) {
  return {ReadPatterns(object.at("include")), ReadPatterns(object.at("exclude"))};
}

TrackedTables ReadTrackedTables(const json& object, Shared<TableDefinitions> definitions) {
  TrackedTables tables{.revision = IntegerAt<std::uint64_t>(object, "revision"),
                       .state = ReadSubscription(object.at("state")),
                       .definitions = std::move(definitions)};
  for (const auto& [id, parts] : object.at("tables").get<json::object_t>()) {
    Fingerprint& fingerprint = tables.fingerprints[IdOf(id)];
    for (const json& part : parts.get<json::array_t>()) {
      fingerprint.push_back(IntegerOf<std::uint32_t>(part, "fingerprint"));
    }
  }
  for (const auto& [id, history] : object.value("names", json::object_t())) {
    tables.names[IdOf(id)] = ReadNameHistory(history);
  }
  const auto is_undefined = [&](const auto& entry) {
    return tables.state.IsFormer(entry.first) && !tables.definitions->tables.contains(entry.first);
  };
  if (std::ranges::any_of(tables.state.snapshots, is_undefined) ||
      std::ranges::any_of(tables.state.unrepaired, is_undefined)) {
    throw std::invalid_argument("a dropped table without its definition");
  }
  return tables;
}

}  // namespace vastcdc::state
