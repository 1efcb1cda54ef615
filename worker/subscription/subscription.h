#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "common/spec/pipeline.h"
#include "common/state/progress.h"
#include "common/state/tracked_tables.h"
#include "worker/model/change.h"
#include "worker/model/table_plan.h"
#include "worker/subscription/column_plan.h"
#include "worker/subscription/keyed_hash.h"
#include "worker/subscription/row_filter.h"

namespace vastcdc {

// How the changes of one version of a table are transformed. For one thread.
class Route {
 public:
  [[nodiscard]] const TablePlan& plan() const { return plan_; }
  [[nodiscard]] bool Sends(Operation operation) const {
    return sends_[static_cast<std::size_t>(operation)];
  }
  [[nodiscard]] bool SendsAll() const { return sends_ == std::array{true, true, true, true}; }
  // The place among the table's own columns of one of the plan's.
  [[nodiscard]] std::size_t SourceOf(std::size_t column) const {
    return sources_.empty() ? column : sources_[column].column;
  }
  // Whether values of the table's own key must not be stored or shown.
  [[nodiscard]] bool hides_key() const { return hides_key_; }
  // As in NameHistory. If it is set, nothing is sent.
  [[nodiscard]] const std::optional<std::string>& left_out_for() const { return left_out_for_; }
  // Whether Transform can find a row error that the source did not.
  [[nodiscard]] bool needs_more_than_key() const { return needs_more_than_key_; }

  // A change must pass it before it is transformed.
  [[nodiscard]] const RowFilter& filter() const { return filter_; }

  // The change in terms of the plan's schema. Its rows last until the next call.
  [[nodiscard]] Change Transform(const Change& change);
  // The same for a change that is in those terms already. Its old row comes from the topic, and may
  // be older than a mask.
  [[nodiscard]] Change TransformRepair(const Change& repair);

 private:
  friend class Subscription;

  struct Row {
    std::vector<Value> values;
    std::vector<std::string> hashes;
  };

  RowView Project(RowView row, Row& out);
  [[nodiscard]] bool SaysWhichRow(const Change& change) const;

  TablePlan plan_;
  RowFilter filter_;
  std::array<bool, 4> sends_{};
  std::vector<ColumnPlan::Source> sources_;  // Empty if the values pass as they are.
  std::optional<std::string> left_out_for_;
  bool hides_key_ = false;
  bool needs_more_than_key_ = false;
  std::optional<KeyedHash> hash_;
  Row before_;
  Row after_;
};

// What one set of consumers gets of the captured tables, as of one revision of the tracked tables.
// Immutable, and cheap to copy.
class Subscription {
 public:
  // It knows no former names yet, and takes each table for one that was asked for. The pipeline
  // must outlive it and its copies. Throws SecretUnreadable.
  Subscription(const Pipeline& pipeline, const SecretReader& secrets);

  // `top` are the top level's tables, for a subscription that the manifest lists.
  [[nodiscard]] Subscription With(SharedTables tables, SharedTables top = {}) const;
  [[nodiscard]] Subscription AsOf(const std::optional<Progress>& progress) const;

  [[nodiscard]] const Pipeline& pipeline() const { return *pipeline_; }
  [[nodiscard]] const std::string& name() const { return pipeline_->subscription.name; }
  [[nodiscard]] const SharedTables& tables() const { return tables_; }
  // Each result of With has a number of its own.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  // Whether it gets the streamed changes to a table of that name.
  [[nodiscard]] bool Selects(const TableName& table) const {
    return pipeline_->subscription.is_default() || pipeline_->tables.selection.Selects(table);
  }
  // Throws RuleMismatch.
  [[nodiscard]] Route Plan(const TableSchema& schema) const;
  // As in Route.
  [[nodiscard]] std::optional<std::string> LeftOutFor(const TableSchema& schema) const;
  // Whether it has taken the table in. It may have been left out before.
  [[nodiscard]] bool Tracks(TableId table) const { return tables_ && tables_->knows(table); }
  // Whether a snapshot that is yet to begin takes the place of its streamed changes.
  [[nodiscard]] bool DropsChangesOf(TableId table) const;
  // Null if none is unfinished.
  [[nodiscard]] const TableSnapshot* SnapshotOf(TableId table) const;
  // Set if the table's topic never got the rows from before the first streamed change.
  [[nodiscard]] std::optional<Horizon> ChangesOnlySince(TableId table) const;
  // As in SubscriptionState::renamed.
  [[nodiscard]] bool WasRenamed(TableId table) const {
    return state_ != nullptr && state_->renamed.contains(table);
  }

 private:
  const Pipeline* pipeline_;
  std::uint64_t serial_;
  std::shared_ptr<const std::string> mask_key_;
  SharedTables tables_;
  SharedTables top_;
  const SubscriptionState* state_ = nullptr;  // Within `tables_`.
};

}  // namespace vastcdc
