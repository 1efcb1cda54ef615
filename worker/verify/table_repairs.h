#pragma once

#include "worker/snapshot/repair_finder.h"
#include "worker/verify/topic_comparison.h"

namespace vastcdc::verify {

// Decides what to send for the differences of one table. No I/O. The table must outlive it.
//
// Where the topic has the table's whole history, each difference is a repair. Otherwise a row
// without a record may be one that consumers have, and is sent only if it is in the repair's scope.
// Without a key, such a row cannot be sent at all, since consumers could then have it twice. The
// table is emptied and copied instead.
class TableRepairs {
 public:
  // `lacks_records` is as in TopicComparison.
  TableRepairs(const Pipeline& pipeline, const Subscription& subscription,
               const TopicComparison::Table& table, bool lacks_records);

  // The change lasts as long as the difference.
  [[nodiscard]] std::optional<Change> Take(const Difference& difference);

  // These two are for after the last difference. Of a table without a key, it is only then known
  // whether the changes that were taken are to be sent.
  [[nodiscard]] bool Keeps(Operation operation) const;
  [[nodiscard]] snapshot::Repairs::Table Result() const;

 private:
  [[nodiscard]] std::optional<Change> ForMissingRow(const Difference& difference);
  [[nodiscard]] bool Allows(Operation operation) const;
  [[nodiscard]] bool Refills() const;
  [[nodiscard]] std::uint64_t& CountOf(Operation operation) {
    return taken_.at(static_cast<std::size_t>(operation));
  }

  const TopicComparison::Table& table_;
  const Repair repair_;
  const bool keyed_;
  const bool lacks_records_;
  const bool copied_;
  const bool sends_ddl_;
  const TableRule::Operations allowed_;
  const bool only_reports_;
  const bool ddl_hides_changes_;

  std::array<std::uint64_t, 3> taken_{};
  std::uint64_t withheld_ = 0;
  std::uint64_t unsendable_ = 0;
  std::uint64_t unconfirmed_ = 0;  // Rows without a key that consumers may or may not have.
  bool withholds_writes_ = false;  // Inserts or updates, and only because of `repair`.
  bool has_unmatched_update_ = false;
  std::vector<Value> old_row_;
};

}  // namespace vastcdc::verify
