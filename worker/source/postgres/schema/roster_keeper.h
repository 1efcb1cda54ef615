#pragma once

#include <memory>
#include <set>

#include "common/db/postgres/admin/provision.h"
#include "worker/source/postgres/decoding/roster.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// Keeps the roster in line with the catalog, for the plugins that have no publication.
class RosterKeeper {
 public:
  // The spec must outlive it.
  explicit RosterKeeper(const SourceSpec& source) : source_(source) {}

  // Those that were captured at the last look, which may be an earlier worker's.
  [[nodiscard]] std::set<db::Oid> Members(const Checkpoint& stored);
  // Sets the roster of `captured`, and which of its tables are ready.
  void Update(db::Database& database, const db::Published& published, const Checkpoint& stored,
              CapturedTables& captured);

  // By table, a number that changes when the stream may have left out some of its changes.
  [[nodiscard]] std::map<db::Oid, db::Oid> lapses() const;
  [[nodiscard]] std::shared_ptr<const SharedRoster> shared() const { return shared_; }

 private:
  [[nodiscard]] Roster Look(db::Database& database, const db::Published& published,
                            const Checkpoint& stored) const;

  const SourceSpec& source_;
  std::shared_ptr<SharedRoster> shared_ = std::make_shared<SharedRoster>();
  bool looked_ = false;
  bool warned_of_size_ = false;
};

}  // namespace vastcdc::postgres
