#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/spec/table_pattern.h"
#include "worker/source/postgres/decoding/commit_memory.h"
#include "worker/source/postgres/decoding/shape.h"
#include "worker/source/postgres/decoding/table_versions.h"

namespace vastcdc::postgres {

struct MatcherParts {
  NameCatalog& catalog;
  const SharedTableVersions& versions;
  const TableSelection& selection;
  db::Converter* decoder = nullptr;  // Null if names are in UTF-8.
  // Is given a table's description before the first row that needs it. Names are in UTF-8.
  std::function<void(const RelationMessage&)> describe;
  // Is given a captured table and a partition of it, in each transaction that writes to that.
  std::function<void(TableId, db::Oid)> note_partition = [](TableId, db::Oid) {};
};

// Makes of rows that come by name what pgoutput would have sent. The parts must outlive it.
class RowMatcher {
 public:
  explicit RowMatcher(MatcherParts parts) : parts_(std::move(parts)) {}

  // `xid` is zero if the plugin does not tell it yet.
  void Begin(std::uint64_t xid);
  // `xid` is given if the plugin tells it here.
  void Commit(std::optional<std::uint64_t> xid, bool had_changes);

  // Nothing if the table is not captured. The row lasts until the next call.
  [[nodiscard]] std::optional<RowMessage> Match(const NamedRow& row, Lsn lsn);
  [[nodiscard]] std::optional<db::Oid> MatchTruncate(const SentName& table, Lsn lsn);

 private:
  struct Known {
    TableName name;
    // From the last poll at the catalog.
    std::vector<NameToday> ancestors;
    std::optional<TableToday> today;  // Of `relation`.

    std::uint64_t transaction = 0;           // For which the following holds.
    const TableVersion* captured = nullptr;  // In `versions_`. Null if it is not.
    bool is_partition = false;
    RelationMessage relation;
    std::optional<Shape> shape;
    std::uint64_t shaped_after = 0;  // As `empty_transactions_` was then.
    std::uint64_t description = 0;   // The same as in `described_`, while that is `relation`.
  };

  struct Described {
    RelationMessage relation;
    std::uint64_t number = 0;
  };

  struct Placement {
    const TableVersion* captured = nullptr;
    const TableName* name = nullptr;
    db::Oid partition = 0;
  };

  Known* Admit(const SentName& table, Lsn lsn);
  void ForgetAltered(Lsn lsn);
  [[nodiscard]] bool CatalogHolds(const Known& known, const TableVersion& remembered);
  [[nodiscard]] Placement PlaceByCatalog(const Known& known, Lsn lsn);
  void Place(Known& known, Lsn lsn);
  void Reshape(Known& known, const NamedRow& row);
  void Describe(Known& known);

  MatcherParts parts_;
  std::shared_ptr<const TableVersions> versions_;
  std::unordered_map<std::string, Known> known_;  // By the name as it is sent.
  std::unordered_map<db::Oid, Described> described_;
  std::uint64_t descriptions_ = 0;
  std::uint64_t transactions_ = 0;
  std::uint64_t xid_ = 0;
  std::uint64_t empty_transactions_ = 0;  // Most are DDL.
  CommitMemory commits_;
  Lsn polled_at_;
  bool catalog_is_fresh_ = false;  // What is known of it covers the open transaction.
  std::string key_;
  std::vector<Value> old_values_;
  std::vector<Value> new_values_;
};

}  // namespace vastcdc::postgres
