#include "worker/subscription/subscription.h"

#include <algorithm>
#include <atomic>

#include "common/spec/causes.h"
#include "common/spec/names.h"
#include "common/spec/sends_truncate.h"
#include "worker/subscription/filter_plan.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {
namespace {

constexpr std::string_view kRedacted = "***";
constexpr std::string_view kWithheld = "(hidden)";
// With a short key, trying all keys against one known value would undo every hash.
constexpr std::size_t kShortestMaskKey = 16;

std::array<bool, 4> SentOperations(const Pipeline& pipeline, const TableName& table) {
  using enum TableRule::Operation;
  const auto allows = [&](TableRule::Operation operation) {
    return AllowsOperation(pipeline, table, operation);
  };
  return {allows(kInsert), allows(kUpdate), allows(kDelete), SendsTruncate(pipeline, table)};
}

std::uint64_t NextSerial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

const NameHistory* HistoryIn(const SharedTables& tables, TableId id) {
  return tables && tables->names.contains(id) ? &tables->names.at(id) : nullptr;
}

std::optional<std::string> LeftOutBy(const std::vector<TableRule>& rules,
                                     const SharedTables& tables, const TableSchema& schema) {
  const NameHistory* history = HistoryIn(tables, schema.id);
  if (history != nullptr && !history->names.empty()) return history->left_out_for;
  if (!tables || tables->knows(schema.id)) return std::nullopt;
  // No poll has judged it, as when it was dropped before the next one.
  std::vector<std::string> columns;
  columns.reserve(schema.columns.size());
  for (const Column& column : schema.columns) columns.push_back(column.name);
  return FindHiddenName(rules, tables->names, schema.name, columns);
}

}  // namespace

Change Route::Transform(const Change& change) {
  Change shown = change;
  shown.schema = plan_.schema.get();
  if (!sources_.empty()) {
    // In a row of the wrong width, any value may be one that is to be hidden.
    const bool misshapen = change.row_error == RowError::kShape;
    shown.before = misshapen ? RowView() : Project(change.before, before_);
    shown.after = misshapen ? RowView() : Project(change.after, after_);
  }
  if (needs_more_than_key_ && shown.row_error == RowError::kNone && !SaysWhichRow(shown)) {
    shown.row_error = RowError::kNoKey;
  }
  return shown;
}

Change Route::TransformRepair(const Change& repair) {
  Change shown = repair;
  shown.schema = plan_.schema.get();
  // Without an identity, a consumer needs all the old values to find the row.
  if (sources_.empty() || repair.before.empty() || plan_.identity.empty()) return shown;
  before_.values.assign(repair.before.begin(), repair.before.end());
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    Value& value = before_.values[i];
    const bool is_masked = !repair.after.empty() && value == repair.after[i];
    if (sources_[i].mask && value.state == Value::State::kFormatted && !is_masked &&
        std::ranges::count(plan_.identity, i) == 0) {
      value = {Value::State::kText, kWithheld};
    }
  }
  shown.before = before_.values;
  return shown;
}

RowView Route::Project(RowView row, Row& out) {
  if (row.empty()) return row;
  out.values.resize(sources_.size());
  std::size_t hashed = 0;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    Value& value = out.values[i] = row[sources_[i].column];
    if (!sources_[i].mask || value.state != Value::State::kText) continue;
    if (sources_[i].mask == TableRule::Mask::kRedact) {
      value.text = kRedacted;
    } else {
      std::string& hex = out.hashes[hashed++];
      hex.clear();
      hash_->Append(hex, value.text);
      value.text = hex;
    }
  }
  return out.values;
}

bool Route::SaysWhichRow(const Change& change) const {
  if (plan_.identity.empty() && !std::ranges::all_of(change.before, &Value::known)) return false;
  const RowView row = change.after.empty() ? change.before : change.after;
  return row.empty() ||
         std::ranges::all_of(plan_.schema->key, [&](std::size_t i) { return row[i].known(); });
}

Subscription::Subscription(const Pipeline& pipeline, const SecretReader& secrets)
    : pipeline_(&pipeline), serial_(NextSerial()) {
  if (!pipeline.tables.mask_key) return;
  std::string key = ReadSecret(secrets, pipeline.tables.mask_key);
  if (key.size() < kShortestMaskKey) {
    throw Error(
        kSecretUnreadable,
        "spec.tables.maskKey has fewer than {} bytes; `openssl rand -hex 32` makes a good one",
        kShortestMaskKey);
  }
  // With equal hashes, two subscribers could join their rows.
  if (!pipeline.subscription.is_default()) {
    KeyedHash hash(std::exchange(key, ""));
    hash.Append(key, std::string(1, '\0') + name());  // No masked text has that byte.
  }
  mask_key_ = std::make_shared<const std::string>(std::move(key));
}

Subscription Subscription::With(SharedTables tables, SharedTables top) const {
  Subscription revised = *this;
  revised.serial_ = NextSerial();
  revised.state_ = tables ? &tables->state : nullptr;
  revised.tables_ = std::move(tables);
  revised.top_ = pipeline_->subscription.is_default() ? SharedTables() : std::move(top);
  return revised;
}

Subscription Subscription::AsOf(const std::optional<Progress>& progress) const {
  return progress ? With(progress->TablesOf(name()), progress->tables) : *this;
}

bool Subscription::DropsChangesOf(TableId table) const {
  const TableSnapshot* snapshot = SnapshotOf(table);
  return snapshot != nullptr && (snapshot->pending() || state_->refiltered.contains(table));
}

const TableSnapshot* Subscription::SnapshotOf(TableId table) const {
  if (state_ == nullptr) return nullptr;
  const auto found = state_->snapshots.find(table);
  return found == state_->snapshots.end() ? nullptr : &found->second;
}

std::optional<Horizon> Subscription::ChangesOnlySince(TableId table) const {
  if (state_ == nullptr) return pipeline_->snapshot.initial ? std::nullopt : std::optional(0);
  const auto found = state_->changes_only.find(table);
  return found == state_->changes_only.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> Subscription::LeftOutFor(const TableSchema& schema) const {
  const bool is_taken_in = Tracks(schema.id) || (state_ != nullptr && state_->IsFormer(schema.id));
  if (auto column = is_taken_in ? std::nullopt : LeftOutBy(TopRules(*pipeline_), top_, schema))
    return column;
  return LeftOutBy(pipeline_->tables.rules, tables_, schema);
}

Route Subscription::Plan(const TableSchema& schema) const {
  const NameHistory* history = HistoryIn(tables_, schema.id);
  if (history == nullptr) history = HistoryIn(top_, schema.id);
  Route route;
  route.left_out_for_ = LeftOutFor(schema);
  TableRules rules(*pipeline_, schema.name, history);
  if (route.left_out_for_) rules.own = rules.top = nullptr;
  ColumnPlan columns = PlanColumns(rules, schema, history);
  columns.schema.name = PresentedName(*pipeline_, schema.name);

  if (!route.left_out_for_) {
    route.sends_ = SentOperations(*pipeline_, schema.name);
    route.filter_ = PlanFilter(*pipeline_, rules, schema, history);
  }
  route.hides_key_ = columns.hides_key;
  route.needs_more_than_key_ = columns.has_rule_key || columns.hides_key;
  if (columns.hides_values) route.sources_ = std::move(columns.sources);
  const auto is_hashed = [](const auto& source) { return source.mask == TableRule::Mask::kHash; };
  if (std::ranges::any_of(route.sources_, is_hashed)) route.hash_.emplace(*mask_key_);
  route.before_.hashes.resize(route.sources_.size());
  route.after_.hashes.resize(route.sources_.size());
  route.plan_ = {std::make_shared<const TableSchema>(std::move(columns.schema)),
                 TopicFor(*pipeline_, schema.name),
                 std::move(columns.identity),
                 schema.name,
                 route.Sends(Operation::kDelete),
                 route.Sends(Operation::kInsert)};
  for (std::size_t i = 0; i < route.sources_.size(); ++i) {
    if (route.sources_[i].mask) route.plan_.masked.push_back(i);
  }
  return route;
}

}  // namespace vastcdc
