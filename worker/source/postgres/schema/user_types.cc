#include "worker/source/postgres/schema/user_types.h"

#include <algorithm>
#include <utility>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

// A checkpoint must fit a ConfigMap of 1 MiB.
constexpr std::size_t kMostTypeBytes = 192 << 10;

void ReadLabels(db::Database& database, UserType::Kind kind, const char* sql, UserTypes& types) {
  std::set<db::Oid> wanted;
  for (const auto& [oid, type] : types) {
    if (type.kind == kind) wanted.insert(oid);
  }
  if (wanted.empty()) return;
  for (const db::Row& row : database.QueryCatalog(sql, {db::OidArray(wanted)})) {
    types.at(db::ParseOid(row.at(0))).labels.push_back(row.at(1));
  }
}

std::size_t StoredBytesOf(const UserType& type) {
  constexpr std::size_t kAllowance = 8;
  std::size_t bytes = 4 * kAllowance;
  for (const std::string& label : type.labels) bytes += label.size() + kAllowance;
  return bytes;
}

}  // namespace

UserTypes ReadUserTypes(db::Database& database, std::set<db::Oid> types) {
  using enum UserType::Kind;
  UserTypes found;
  while (!types.empty()) {
    const std::string wanted = db::OidArray(std::exchange(types, {}));
    for (const db::Row& row :
         database.QueryCatalog("SELECT oid, typtype, typbasetype, typtypmod FROM pg_type"
                               " WHERE oid = ANY ($1::oid[]) AND typtype IN ('e', 's', 'd')",
                               {wanted})) {
      UserType& type = found[db::ParseOid(row.at(0))];
      type.kind = row.at(1) == "e" ? kEnum : row.at(1) == "s" ? kSet : kDomain;
      if (type.kind != kDomain) continue;
      type.base = db::ParseOid(row.at(2));
      type.modifier = ParseInteger<std::int32_t>(row.at(3)).value_or(-1);
      types.insert(type.base);
    }
  }
  ReadLabels(database, kEnum,
             "SELECT enumtypid, enumlabel FROM pg_enum WHERE enumtypid = ANY ($1::oid[])"
             " ORDER BY enumsortorder",
             found);
  ReadLabels(database, kSet,
             "SELECT settypid, setlabel FROM pg_set WHERE settypid = ANY ($1::oid[])"
             " ORDER BY setsortorder",
             found);
  return found;
}

UserTypes ReadTypesOfTables(db::Database& database, const std::set<db::Oid>& tables) {
  std::set<db::Oid> used;
  for (const db::Row& row : database.QueryCatalog(
           "SELECT DISTINCT atttypid FROM pg_attribute"
           " WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND atttypid >= 16384",
           {db::OidArray(tables)})) {
    used.insert(db::ParseOid(row.at(0)));
  }
  UserTypes types = ReadUserTypes(database, std::move(used));
  std::size_t room = kMostTypeBytes;
  std::erase_if(types, [&](const auto& entry) {
    const std::size_t bytes = StoredBytesOf(entry.second);
    if (bytes > room) return true;
    room -= bytes;
    return false;
  });
  return types;
}

}  // namespace vastcdc::postgres
