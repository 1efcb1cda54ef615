#include "worker/subscription/subscription.h"

#include <algorithm>

#include "common/spec/causes.h"
#include "common/spec/names.h"
#include "common/spec/sends_truncate.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {
namespace {

constexpr std::string_view kRedacted = "***";
constexpr std::string_view kWithheld = "(hidden)";
// With a short key, trying all keys against one known value would undo every hash.
constexpr std::size_t kShortestMaskKey = 16;

std::array<bool, 4> SentOperations(const TableRule& rule, const KafkaSpec& kafka) {
  using enum TableRule::Operation;
  const auto allows = [&](TableRule::Operation operation) {
    return rule.operations.empty() || rule.operations.contains(operation);
  };
  return {allows(kInsert), allows(kUpdate), allows(kDelete), SendsTruncate(kafka, &rule)};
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

Subscription::Subscription(const Pipeline& pipeline, const SecretReader& secrets, std::string name)
    : pipeline_(&pipeline), name_(std::move(name)) {
  if (!pipeline.tables.mask_key) return;
  std::string key = ReadSecret(secrets, pipeline.tables.mask_key);
  if (key.size() < kShortestMaskKey) {
    throw Error(
        kSecretUnreadable,
        "spec.tables.maskKey has fewer than {} bytes; `openssl rand -hex 32` makes a good one",
        kShortestMaskKey);
  }
  mask_key_ = std::make_shared<const std::string>(std::move(key));
}

Subscription Subscription::With(SharedTables tables) const {
  Subscription revised = *this;
  revised.state_ = tables ? &tables->subscriptions.at(name_) : nullptr;
  revised.tables_ = std::move(tables);
  return revised;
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

std::optional<std::string> Subscription::LeftOutFor(const TableSchema& schema,
                                                    const NameHistory* history) const {
  if (history != nullptr && !history->names.empty()) return history->left_out_for;
  if (!tables_ || tables_->knows(schema.id)) return std::nullopt;
  // No poll has judged it, as when it was dropped before the next one.
  std::vector<std::string> columns;
  columns.reserve(schema.columns.size());
  for (const Column& column : schema.columns) columns.push_back(column.name);
  return FindHiddenName(pipeline_->tables.rules, tables_->names, schema.name, columns);
}

Route Subscription::Plan(const TableSchema& schema) const {
  static const TableRule no_rule;
  const bool has_history = tables_ && tables_->names.contains(schema.id);
  const NameHistory* history = has_history ? &tables_->names.at(schema.id) : nullptr;
  const std::optional<std::string> left_out_for = LeftOutFor(schema, history);
  const TableRule* found = FindRule(pipeline_->tables.rules, schema.name);
  const TableRule& rule = found != nullptr && !left_out_for ? *found : no_rule;
  ColumnPlan columns = PlanColumns(rule, HidingRules(pipeline_->tables.rules, schema.name, history),
                                   schema, history);
  columns.schema.name = PresentedName(*pipeline_, schema.name);

  Route route;
  route.left_out_for_ = left_out_for;
  if (!route.left_out_for_) route.sends_ = SentOperations(rule, pipeline_->kafka);
  route.hides_key_ = columns.hides_key;
  route.needs_more_than_key_ = !rule.key.empty() || columns.hides_key;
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
  return route;
}

}  // namespace vastcdc
