#include "worker/source/postgres/source_state.h"

#include "common/state/json_fields.h"

namespace vastcdc::postgres {
namespace {

using nlohmann::json;
using state::IdOf;
using state::IntegerAt;
using state::IntegerOf;
using state::IntegerOrZeroAt;

Lsn LsnAt(const json& object, const char* field) {
  return state::Need(Lsn::Parse(object.at(field).get<std::string>()), field);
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

SafeRestarts SafeRestartsOf(const json& object) {
  SafeRestarts restarts{.limit = LsnAt(object, "limit"),
                        .waits = IntegerAt<std::uint32_t>(object, "waits"),
                        .wait_ends = state::TimeAt(object)};
  for (const json& range : object.at("ranges").get<json::array_t>()) {
    restarts.ranges.push_back(
        {LsnAt(range, "from"), LsnAt(range, "until"), IntegerAt<std::uint64_t>(range, "xid")});
  }
  if (restarts.ranges.empty()) throw std::invalid_argument("no ranges");
  return restarts;
}

json ToJson(const UserType& type) {
  using enum UserType::Kind;
  if (type.kind == kDomain) return {{"base", type.base}, {"modifier", type.modifier}};
  return {{type.kind == kSet ? "set" : "enum", type.labels}};
}

UserType UserTypeOf(const json& object) {
  using enum UserType::Kind;
  if (object.contains("set")) return {kSet, object.at("set")};
  if (object.contains("enum")) return {kEnum, object.at("enum")};
  return {.kind = kDomain,
          .base = IntegerAt<std::uint32_t>(object, "base"),
          .modifier = IntegerAt<std::int32_t>(object, "modifier")};
}

// There is one for each table and partition, so what is zero takes no room.
json ToJson(const TableVersion& table) {
  json object{{"name", state::ToJson(table.name)}, {"id", table.id}};
  if (table.root) object["root"] = state::ToJson(*table.root);
  for (const auto& [column, type] : table.modifiers) {
    object["modifiers"][column] = json::array({type.type, type.modifier});
  }
  if (table.since != Lsn()) object["since"] = table.since.ToString();
  if (table.until) object["until"] = table.until->ToString();
  if (table.partition != 0) object["partition"] = table.partition;
  if (table.attached_by != 0) object["attachedBy"] = table.attached_by;
  return object;
}

TableVersion TableVersionOf(const json& object) {
  const auto number = std::bind_front(IntegerOrZeroAt<std::uint32_t>, std::cref(object));
  TableVersion table{.name = state::TableNameOf(object.at("name")),
                     .id = IntegerAt<TableId>(object, "id"),
                     .partition = number("partition"),
                     .attached_by = number("attachedBy")};
  if (object.contains("root")) table.root = state::TableNameOf(object["root"]);
  for (const auto& [column, pair] : object.value("modifiers", json::object_t())) {
    table.modifiers[column] = {IntegerOf<std::uint32_t>(pair.at(0), "type"),
                               IntegerOf<std::int32_t>(pair.at(1), "modifier")};
  }
  if (object.contains("since")) table.since = LsnAt(object, "since");
  if (object.contains("until")) table.until = LsnAt(object, "until");
  return table;
}

SourceState SourceStateOf(const json& object) {
  SourceState read;
  for (const auto& [id, columns] : object.value("keys", json::object_t())) {
    read.keys[IdOf(id)] = columns;
  }
  for (const auto& [id, type] : object.value("types", json::object_t())) {
    read.types[IdOf(id)] = UserTypeOf(type);
  }
  for (const auto& [id, lsn] : object.value("keylessFrom", json::object_t())) {
    read.keyless_from[IdOf(id)] = LsnAt(object["keylessFrom"], id.c_str());
  }
  for (const json& table : object.value("tableVersions", json::array_t())) {
    read.table_versions.push_back(TableVersionOf(table));
  }
  for (const json& id : object.value("awaitingReconnect", json::array_t())) {
    read.awaiting_reconnect.insert(IntegerOf<TableId>(id, "id"));
  }
  if (object.contains("safeRestarts")) read.safe_restarts = SafeRestartsOf(object["safeRestarts"]);
  if (object.contains("delayedHorizon")) {
    const json& horizon = object["delayedHorizon"];
    read.delayed_horizon = {IntegerAt<Horizon>(horizon, "current"),
                            IntegerAt<Horizon>(horizon, "next"), state::TimeAt(horizon)};
  }
  return read;
}

// With its comma.
std::size_t StoredBytesOf(const TableVersion& table) {
  return state::Dump(ToJson(table)).size() + 1;
}

}  // namespace

std::string WriteSourceState(const SourceState& state) {
  json object = json::object();
  for (const auto& [id, columns] : state.keys) object["keys"][std::to_string(id)] = columns;
  for (const auto& [id, type] : state.types) object["types"][std::to_string(id)] = ToJson(type);
  for (const auto& [id, lsn] : state.keyless_from) {
    object["keylessFrom"][std::to_string(id)] = lsn.ToString();
  }
  for (const TableVersion& table : state.table_versions) {
    object["tableVersions"].push_back(ToJson(table));
  }
  if (!state.awaiting_reconnect.empty()) object["awaitingReconnect"] = state.awaiting_reconnect;
  if (state.safe_restarts) object["safeRestarts"] = ToJson(*state.safe_restarts);
  if (const std::optional<DelayedHorizon>& horizon = state.delayed_horizon) {
    object["delayedHorizon"] = {{"current", horizon->current},
                                {"next", horizon->next},
                                {"unixMicros", horizon->next_read_at.time_since_epoch().count()}};
  }
  return state::Dump(object);
}

SourceState ParseSourceState(std::string_view text) {
  if (text.empty()) return {};
  return state::ReadOrRefuse(text, "the checkpoint's sourceState", SourceStateOf);
}

bool ShrinkToFit(std::vector<TableVersion>& versions, std::size_t budget) {
  std::size_t bytes = 0;
  std::multimap<std::size_t, TableVersion*, std::greater<>> widest_first;
  for (TableVersion& table : versions) {
    bytes += StoredBytesOf(table);
    widest_first.emplace(table.modifiers.size(), &table);
  }
  for (const auto& [width, table] : widest_first) {
    if (bytes <= budget || width == 0) break;
    bytes -= StoredBytesOf(*table);
    table->modifiers.clear();
    bytes += StoredBytesOf(*table);
  }
  return bytes <= budget;
}

std::string SourceStateCache::Write(const SourceState& state) {
  const std::scoped_lock lock(mutex_);
  if (!written_ || written_->state != state) {
    written_ = std::make_shared<const Entry>(Entry{state, WriteSourceState(state)});
  }
  return written_->text;
}

std::shared_ptr<const SourceState> SourceStateCache::Parse(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (written_ && written_->text == text) {
    read_ = written_;
  } else if (!read_ || read_->text != text) {
    read_ = std::make_shared<const Entry>(Entry{ParseSourceState(text), text});
  }
  return {read_, &read_->state};
}

}  // namespace vastcdc::postgres
