#include "common/state/definitions.h"

#include <algorithm>

#include "common/base/base64.h"
#include "common/base/compression.h"
#include "common/base/text.h"
#include "common/state/json_fields.h"

namespace vastcdc {
namespace state {
namespace {

using nlohmann::json;

// Thousands of tables can be stored, so what is zero or empty takes no room.
template <typename T>
void PutIfSet(json& object, const char* field, const T& value) {
  if (value != T()) object[field] = value;
}

// NOLINTNEXTLINE(misc-no-recursion): an array's element is no array.
json WriteType(const ColumnType& type) {
  json object{{"kind", static_cast<int>(type.kind)}, {"declared", type.declared}};
  if (type.length) object["length"] = *type.length;
  if (type.precision) object["precision"] = *type.precision;
  if (type.scale) object["scale"] = *type.scale;
  PutIfSet(object, "labels", type.labels);
  PutIfSet(object, "domain", type.is_domain);
  PutIfSet(object, "base", type.base_name);
  PutIfSet(object, "mysql", type.is_mysql);
  if (!type.element.empty()) object["element"] = WriteType(type.element.front());
  return object;
}

// NOLINTNEXTLINE(misc-no-recursion): ReadOrRefuse limits the depth.
ColumnType ReadType(const json& object) {
  const auto size = [&](const char* field) {
    return object.contains(field) ? std::optional(IntegerAt<int>(object, field)) : std::nullopt;
  };
  ColumnType type{static_cast<TypeKind>(IntegerAt<std::uint8_t>(object, "kind")),
                  size("length"),
                  size("precision"),
                  size("scale"),
                  object.value("labels", std::vector<std::string>()),
                  object.at("declared"),
                  object.value("domain", false),
                  object.value("base", "")};
  type.is_mysql = object.value("mysql", false);
  if (type.kind > TypeKind::kOther) throw std::invalid_argument("a bad kind of type");
  if (object.contains("element")) type.element.push_back(ReadType(object["element"]));
  return type;
}

// Columns name their types by their places in one list.
class TypeList {
 public:
  std::size_t PlaceOf(const ColumnType& type) {
    const auto [first, last] = by_name_.equal_range(type.declared);
    const auto found =
        std::find_if(first, last, [&](const auto& entry) { return *entry.second.first == type; });
    if (found != last) return found->second.second;
    by_name_.emplace(type.declared, std::pair(&type, written_.size()));
    written_.push_back(WriteType(type));
    return written_.size() - 1;
  }
  [[nodiscard]] const json& written() const { return written_; }

 private:
  std::multimap<std::string_view, std::pair<const ColumnType*, std::size_t>> by_name_;
  json written_ = json::array();
};

json WriteDefinition(const TableDefinition& table, std::size_t most_columns, TypeList& types) {
  const TableSchema& schema = *table.schema;
  // Without a key, all columns tell the rows apart.
  const bool cut = schema.columns.size() > most_columns && !schema.key.empty();
  json object{{"name", ToJson(schema.name)}, {"columns", json::array()}};
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (cut && std::ranges::count(schema.key, i) == 0) continue;
    const Column& column = schema.columns[i];
    object["columns"].push_back({column.number, column.name, types.PlaceOf(column.type),
                                 column.not_null, column.default_sql});
  }
  for (const std::size_t i : schema.key) object["key"].push_back(schema.columns[i].number);
  for (const TableIndex& index : table.indexes) {
    if (!cut) object["indexes"][index.name] = index.columns;
  }
  PutIfSet(object, "deferrable", schema.key_is_deferrable);
  if (!cut) PutIfSet(object, "version", table.version);
  PutIfSet(object, "columnsDigest",
           cut && !table.key_only ? DigestOfColumns(schema) : table.columns_digest);
  PutIfSet(object, "formerColumns", table.former_columns);
  PutIfSet(object, "keyOnly", table.key_only || cut);
  PutIfSet(object, "unsent", table.unsent);
  return object;
}

TableDefinition ReadDefinition(TableId id, const json& object,
                               const std::vector<ColumnType>& types) {
  TableSchema schema{.name = TableNameOf(object.at("name")),
                     .id = id,
                     .key_is_deferrable = object.value("deferrable", false)};
  for (const json& column : object.at("columns").get_ref<const json::array_t&>()) {
    const auto type = IntegerOf<std::size_t>(column.at(2), "type");
    if (type >= types.size()) throw std::invalid_argument("a bad type");
    schema.columns.push_back({column.at(1), types[type], column.at(3), column.at(4),
                              IntegerOf<std::int32_t>(column.at(0), "column number")});
  }
  for (const json& number : object.value("key", json::array_t())) {
    const auto column =
        std::ranges::find(schema.columns, IntegerOf<std::int32_t>(number, "key"), &Column::number);
    if (column == schema.columns.end()) throw std::invalid_argument("a bad key");
    schema.key.push_back(column - schema.columns.begin());
  }
  TableDefinition table{.schema = std::make_shared<const TableSchema>(std::move(schema)),
                        .version = IntegerOrZeroAt<std::uint32_t>(object, "version"),
                        .former_columns = object.value("formerColumns", std::set<std::string>()),
                        .key_only = object.value("keyOnly", false),
                        .unsent = object.value("unsent", false),
                        .columns_digest = IntegerOrZeroAt<std::uint32_t>(object, "columnsDigest")};
  for (const auto& [name, columns] : object.value("indexes", json::object_t())) {
    TableIndex& index = table.indexes.emplace_back(TableIndex{name});
    for (const json& number : columns.get_ref<const json::array_t&>()) {
      index.columns.push_back(IntegerOf<std::int32_t>(number, "column of an index"));
    }
  }
  return table;
}

void PutDigests(json& object, const char* field, const Digests& digests) {
  for (const auto& [id, digest] : digests) object[field][std::to_string(id)] = digest;
}

Digests DigestsAt(const json& object, const char* field) {
  Digests digests;
  for (const auto& [id, digest] : object.value(field, json::object_t())) {
    digests[IdOf(id)] = IntegerOf<std::uint32_t>(digest, "digest");
  }
  return digests;
}

json WriteStorage(const TableStorage& storage) {
  json object = json::object();
  for (const auto& [id, part] : storage.parts) {
    json& entry = object["parts"][std::to_string(id)] = json::object();
    if (part.file != id) entry["file"] = part.file;
    PutIfSet(entry, "toast", part.toast);
    PutIfSet(entry, "attachedBy", part.attached_by);
    PutIfSet(entry, "hadOwnLife", part.had_own_life);
    PutIfSet(entry, "name", part.name);
    PutIfSet(entry, "bounds", part.bounds);
    PutIfSet(entry, "streamedAt", part.streamed_at);
  }
  PutDigests(object, "nestedTypes", storage.nested_types);
  PutDigests(object, "labels", storage.labels);
  PutIfSet(object, "lastColumn", storage.last_column);
  PutIfSet(object, "droppedParts", storage.dropped_parts);
  PutIfSet(object, "columnVersions", storage.column_versions);
  PutIfSet(object, "keyIndex", storage.key_index);
  PutIfSet(object, "filledColumns", storage.filled_columns);
  PutIfSet(object, "name", storage.name);
  PutIfSet(object, "nameVersion", storage.name_version);
  PutIfSet(object, "schemaVersion", storage.schema_version);
  PutIfSet(object, "schemaRights", storage.schema_rights);
  PutIfSet(object, "databaseVersion", storage.database_version);
  return object;
}

TableStorage ReadStorage(const json& object) {
  const auto number = std::bind_front(IntegerOrZeroAt<std::uint32_t>, std::cref(object));
  TableStorage storage{.nested_types = DigestsAt(object, "nestedTypes"),
                       .last_column = IntegerOrZeroAt<std::int32_t>(object, "lastColumn"),
                       .dropped_parts = IntegerOrZeroAt<std::int32_t>(object, "droppedParts"),
                       .column_versions = number("columnVersions"),
                       .key_index = number("keyIndex"),
                       .filled_columns = number("filledColumns"),
                       .name = number("name"),
                       .name_version = number("nameVersion"),
                       .schema_version = number("schemaVersion"),
                       .schema_rights = number("schemaRights"),
                       .database_version = number("databaseVersion"),
                       .labels = DigestsAt(object, "labels")};
  for (const auto& [id, part] : object.value("parts", json::object_t())) {
    storage.parts[IdOf(id)] = {
        part.contains("file") ? IntegerAt<std::uint32_t>(part, "file") : IdOf(id),
        IntegerOrZeroAt<std::uint32_t>(part, "toast"),
        IntegerOrZeroAt<std::uint32_t>(part, "attachedBy"),
        part.value("hadOwnLife", false),
        part.value("name", ""),
        part.value("bounds", ""),
        IntegerOrZeroAt<std::uint64_t>(part, "streamedAt")};
  }
  return storage;
}

// One table at a time, since a tree of all their columns would take tens of megabytes.
std::string WriteDefinitions(const TableDefinitions& definitions, std::size_t most_columns) {
  TypeList types;
  std::string text;
  const auto append = [&](const auto& by_id, const auto& write) {
    text += '{';
    for (const auto& [id, entry] : by_id) {
      text += fmt::format(R"({}"{}":{})", text.back() == '{' ? "" : ",", id, Dump(write(entry)));
    }
    text += '}';
  };
  text += R"({"tables":)";
  append(definitions.tables,
         [&](const TableDefinition& table) { return WriteDefinition(table, most_columns, types); });
  text += R"(,"storage":)";
  append(definitions.storage, WriteStorage);
  if (!definitions.catalog.empty()) text += R"(,"catalog":)" + definitions.catalog;
  return text + R"(,"types":)" + Dump(types.written()) + "}";
}

// `write` gets the most columns that a table may have and still be stored whole.
std::string PackWithin(std::size_t budget, const std::function<std::string(std::size_t)>& write) {
  std::string text;
  for (const std::size_t most_columns : {SIZE_MAX, 32UL, 8UL, 0UL}) {
    text = ToBase64(Compress(write(most_columns)));
    if (text.size() <= budget) break;
  }
  return text;
}

TableDefinitions ReadDefinitions(const json& object) {
  std::vector<ColumnType> types;
  for (const json& type : object.at("types").get_ref<const json::array_t&>()) {
    types.push_back(ReadType(type));
  }
  TableDefinitions definitions;
  if (object.contains("catalog")) definitions.catalog = Dump(object["catalog"]);
  for (const auto& [id, table] : object.at("tables").get_ref<const json::object_t&>()) {
    definitions.tables[IdOf(id)] = ReadDefinition(IdOf(id), table, types);
  }
  for (const auto& [id, storage] : object.at("storage").get_ref<const json::object_t&>()) {
    definitions.storage[IdOf(id)] = ReadStorage(storage);
  }
  return definitions;
}

}  // namespace
}  // namespace state

std::uint32_t DigestOfColumns(const TableSchema& schema) {
  std::string text;
  for (const std::size_t i : schema.key) text += fmt::format("{} ", i);
  for (const Column& column : schema.columns) {
    text += state::Dump({column.number, column.name, state::WriteType(column.type)});
  }
  return ShortDigest(text);
}

std::string Serialize(const TableDefinitions& definitions, std::size_t budget) {
  return state::PackWithin(budget,
                           std::bind_front(state::WriteDefinitions, std::cref(definitions)));
}

TableDefinitions ParseDefinitions(std::string_view text, std::string_view where) {
  return state::ReadPacked(text, where, "definitions", state::ReadDefinitions);
}

std::string Serialize(const SubscriptionDefinitions& definitions, std::size_t budget) {
  std::vector<Shared<TableDefinitions>> sets;
  nlohmann::json places = nlohmann::json::object();
  for (const auto& [name, own] : definitions.by_name) {
    const auto place = static_cast<std::size_t>(std::ranges::find(sets, own) - sets.begin());
    if (place == sets.size()) sets.push_back(own);
    places[name] = place;
  }
  return state::PackWithin(budget, [&](std::size_t most_columns) {
    std::string text = fmt::format(R"({{"byName":{},"sets":[)", state::Dump(places));
    for (const Shared<TableDefinitions>& set : sets) {
      text.append(text.back() == '[' ? "" : ",")
          .append(state::WriteDefinitions(*set, most_columns));
    }
    return text + "]}";
  });
}

SubscriptionDefinitions ParseSubscriptionDefinitions(std::string_view text,
                                                     std::string_view where) {
  using nlohmann::json;
  return state::ReadPacked(text, where, "definitions", [](const json& object) {
    std::vector<Shared<TableDefinitions>> sets;
    for (const json& set : object.at("sets").get_ref<const json::array_t&>()) {
      sets.emplace_back(state::ReadDefinitions(set));
    }
    SubscriptionDefinitions definitions;
    for (const auto& [name, place] : object.at("byName").get_ref<const json::object_t&>()) {
      const auto index = state::IntegerOf<std::size_t>(place, "set of definitions");
      if (index >= sets.size()) throw std::invalid_argument("a bad set of definitions");
      definitions.by_name[name] = sets[index];
    }
    return definitions;
  });
}

}  // namespace vastcdc
