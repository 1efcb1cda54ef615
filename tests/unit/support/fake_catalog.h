#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "worker/source/postgres/decoding/table_catalog.h"
#include "worker/source/postgres/decoding/types.h"

namespace vastcdc::postgres {

// The catalog of the recorded server, where a user's type is the one enum unless it is in `types`.
struct FakeCatalog : TableCatalog {
  static constexpr db::Oid kFirstUserOid = 16384;

  ColumnType TypeOf(db::Oid type, std::int32_t modifier) override {
    // clang-format off
    static const std::map<db::Oid, std::string_view> names{
        {16, "bool"}, {17, "bytea"}, {20, "int8"}, {21, "int2"}, {23, "int4"}, {25, "text"},
        {86, "raw"}, {88, "blob"}, {90, "clob"}, {114, "json"}, {700, "float4"}, {701, "float8"},
        {790, "money"}, {869, "inet"}, {1007, "_int4"}, {1009, "_text"}, {1042, "bpchar"},
        {1043, "varchar"}, {1082, "date"}, {1083, "time"}, {1114, "timestamp"},
        {1184, "timestamptz"}, {1186, "interval"}, {1266, "timetz"}, {1560, "bit"},
        {1700, "numeric"}, {2950, "uuid"}, {3802, "jsonb"}, {3969, "nvarchar2"}, {5545, "int1"},
        {9003, "smalldatetime"}};
    // clang-format on
    if (types.contains(type)) return types.at(type);
    if (type >= kFirstUserOid) return {.kind = TypeKind::kEnum, .labels = labels};
    const auto name = names.find(type);
    return BuiltInType(name == names.end() ? "" : name->second, modifier, traits);
  }
  std::vector<std::vector<std::string>> KeysOf(db::Oid /*table*/) override { return keys; }
  std::optional<KeyChange> KeyChangeOf(db::Oid /*table*/) override { return key_change; }
  bool RemembersDroppedKey(db::Oid /*table*/) override {
    return keys.size() > 1 && keys.front().empty();
  }
  std::vector<std::vector<std::string>> FormerLabelsOf(db::Oid /*type*/) override {
    return former_labels;
  }
  std::map<std::string, ColumnRules> RulesOf(db::Oid /*table*/) override { return rules; }

  std::vector<std::vector<std::string>> keys{{"id"}};
  std::vector<std::string> labels{"sad", "glad"};
  std::map<db::Oid, ColumnType> types;
  std::optional<KeyChange> key_change;
  std::vector<std::vector<std::string>> former_labels;
  std::map<std::string, ColumnRules> rules;
  TypeTraits traits;
};

}  // namespace vastcdc::postgres
