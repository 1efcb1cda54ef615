#pragma once

#include <map>
#include <string>
#include <vector>

#include "worker/source/postgres/decoding/name_catalog.h"

namespace vastcdc::postgres {

// It is empty at first, as if every table had since been dropped.
struct FakeNames : NameCatalog {
  Lsn Await(std::uint64_t /*xid*/) override {
    ++polls;
    return log_end;
  }
  std::vector<NameToday> PartitionAncestors(const TableName& name) override {
    return ancestors.contains(name) ? ancestors.at(name) : std::vector<NameToday>();
  }
  TableToday Describe(db::Oid table) override { return tables[table]; }
  db::Oid TypeNamed(const std::string& name) override {
    // clang-format off
    static const std::map<std::string, db::Oid> types{
        {"boolean", 16}, {"bytea", 17}, {"bigint", 20}, {"integer", 23}, {"text", 25},
        {"double precision", 701}, {"character varying", 1043}, {"bit", 1560}, {"numeric", 1700}};
    // clang-format on
    return types.contains(name) ? types.at(name) : 0;
  }

  std::map<TableName, std::vector<NameToday>> ancestors;
  std::map<db::Oid, TableToday> tables;
  Lsn log_end = Lsn(1ULL << 40U);
  int polls = 0;
};

}  // namespace vastcdc::postgres
