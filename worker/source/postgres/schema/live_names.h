#pragma once

#include <map>
#include <set>

#include "common/db/postgres/client/database.h"
#include "worker/source/postgres/decoding/name_catalog.h"

namespace vastcdc::postgres {

// Asks the database, which must outlive it.
class LiveNames : public NameCatalog {
 public:
  explicit LiveNames(db::Database& database) : database_(database) {}

  Lsn Await(std::uint64_t xid) override;
  [[nodiscard]] bool WasOpen(std::uint64_t xid) const override;
  std::set<db::Oid> TakeAltered() override;
  std::vector<NameToday> PartitionAncestors(const TableName& name) override;
  TableToday Describe(db::Oid table) override;
  db::Oid TypeNamed(const std::string& name) override;

 private:
  using Versions = std::map<db::Oid, std::string>;

  db::Database& database_;
  std::set<std::uint32_t> open_;
  Versions placed_;  // This and the next: of the tables that have been asked about.
  Versions described_;
  Instant rest_until_;
};

}  // namespace vastcdc::postgres
