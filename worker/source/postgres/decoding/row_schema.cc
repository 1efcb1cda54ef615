#include "worker/source/postgres/decoding/row_schema.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/model/value_text.h"
#include "worker/source/postgres/decoding/xid.h"

namespace vastcdc::postgres {
namespace {

using SharedSchema = std::shared_ptr<const TableSchema>;

constexpr std::size_t kMostMisfitsKept = 1024;

bool HasNull(const Change& change, std::size_t column) {
  const auto has = [&](RowView row) {
    return !row.empty() && row[column].state == Value::State::kNull;
  };
  return has(change.before) || has(change.after);
}

bool HasNullIn(const Change& change, const std::vector<std::size_t>& key) {
  return std::ranges::any_of(key, [&](std::size_t column) { return HasNull(change, column); });
}

bool FitsLabels(const Change& change, std::size_t column, const ColumnType& type) {
  const auto fits = [&](RowView row) {
    return row.empty() || row[column].state != Value::State::kText ||
           FitsType(type, row[column].text);
  };
  return type.labels.empty() || (fits(change.before) && fits(change.after));
}

// Empty if the row obeys its schema. Otherwise the same for rows that need the same other schema.
std::string MisfitOf(const Change& change) {
  std::string misfit;
  if (change.row_error == RowError::kShape || change.row_error == RowError::kEncoding)
    return misfit;
  const std::vector<Column>& columns = change.schema->columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].not_null && HasNull(change, i)) misfit += fmt::format("null {};", i);
  }
  if (change.row_error == RowError::kNone) return misfit;
  if (HasNullIn(change, change.schema->key)) misfit += "key;";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (FitsLabels(change, i, columns[i].type)) continue;
    for (const RowView row : {change.before, change.after}) {
      const std::string_view text = row.empty() ? "" : row[i].text;
      misfit += fmt::format("label {} {} {};", i, text.size(), text);
    }
  }
  return misfit;
}

void WarnOfUnknownKey(const TableName& table) {
  log::Warn(
      "KeyUnknown: some changes to {} are sent without a key, since its primary key was dropped or "
      "changed before the worker had seen it",
      table.ToString());
}

// A row has only the label, which does not tell whether it is from before the move.
void WarnOfMovedLabels(const RelationMessage& message, const TableSchema& today,
                       TableCatalog& catalog) {
  for (std::size_t i = 0; i < today.columns.size(); ++i) {
    const std::vector<std::string>& labels = today.columns[i].type.labels;
    const auto has_moved = [&](const std::vector<std::string>& former) {
      for (std::size_t place = 0; place < former.size(); ++place) {
        if (place < labels.size() && labels[place] == former[place]) continue;
        if (std::ranges::find(labels, former[place]) != labels.end()) return true;
      }
      return false;
    };
    if (labels.empty() ||
        std::ranges::none_of(catalog.FormerLabelsOf(message.columns[i].type), has_moved)) {
      continue;
    }
    log::Warn(
        "LabelUnknown: a label in {} of {} has changed its place. Where the format has a number, "
        "earlier changes can get today's",
        db::QuoteName(today.columns[i].name), today.name.ToString());
  }
}

// Takes the relation's schema for what today's catalog says.
void StartFromToday(Relation& relation, TableCatalog& catalog) {
  const RelationMessage& message = relation.message;
  RowSchemas& schemas = relation.row_schemas = {.today = relation.schema};
  if (schemas.today->key.empty() && message.identity == 'f' &&
      std::ranges::none_of(catalog.KeysOf(message.oid), [](auto& key) { return key.empty(); })) {
    WarnOfUnknownKey(message.name);
  }
  // The catalog keeps no trace of the transaction that dropped a key.
  schemas.has_dropped_key = message.identity == 'f' && !schemas.today->key.empty() &&
                            catalog.RemembersDroppedKey(message.oid);
  if (schemas.has_dropped_key) {
    log::Warn(
        "KeyUnknown: the primary key of {} was dropped. Changes keep it until the worker has "
        "noticed the drop, so different rows can share a key",
        message.name.ToString());
  }
  WarnOfMovedLabels(message, *schemas.today, catalog);
  const std::optional<KeyChange> change = catalog.KeyChangeOf(message.oid);
  if (!change) return;
  TableSchema earlier = *schemas.today;
  earlier.key = FindKey(message, {change->former});
  if (earlier.key == schemas.today->key || (earlier.key.empty() && !change->former.empty())) return;
  schemas.earlier = std::make_shared<const TableSchema>(std::move(earlier));
  schemas.key_changed_by = change->xid;
}

// True if the catalog has changed, as an enum does without a new relation message.
bool RefreshSchema(Relation& relation, TableCatalog& catalog) {
  TableSchema today = MakeSchema(relation.message, catalog);
  if (today == *relation.row_schemas.today) return false;
  relation.schema = std::make_shared<const TableSchema>(std::move(today));
  StartFromToday(relation, catalog);
  return true;
}

// Without labels if none that are remembered fit.
void TakeFormerLabels(ColumnType& type, const Change& change, std::size_t column,
                      std::vector<std::vector<std::string>> candidates) {
  for (std::vector<std::string>& labels : candidates) {
    type.labels = std::move(labels);
    if (FitsLabels(change, column, type)) return;
  }
  type.labels.clear();
}

TableSchema SchemaThatFits(const Change& change, const Relation& relation, TableCatalog& catalog) {
  TableSchema schema = *change.schema;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    Column& column = schema.columns[i];
    if (HasNull(change, i)) column.not_null = false;
    if (FitsLabels(change, i, column.type)) continue;
    TakeFormerLabels(column.type, change, i,
                     catalog.FormerLabelsOf(relation.message.columns[i].type));
  }
  // A key has no NULL, so this row had another.
  if (!HasNullIn(change, schema.key)) return schema;
  schema.key.clear();
  for (const SharedSchema& other : {relation.row_schemas.earlier, relation.row_schemas.today}) {
    if (other && !HasNullIn(change, other->key)) schema.key = other->key;
  }
  return schema;
}

void WarnOfLosses(const TableSchema& usual, const TableSchema& fitted) {
  if (fitted.key.empty() && !usual.key.empty()) WarnOfUnknownKey(usual.name);
  for (std::size_t i = 0; i < usual.columns.size(); ++i) {
    if (!fitted.columns[i].type.labels.empty() || usual.columns[i].type.labels.empty()) continue;
    log::Warn(
        "LabelUnknown: some changes to {} have a label in {} that was renamed before the worker "
        "had seen it. It is sent as text, also where the format has a number",
        usual.name.ToString(), db::QuoteName(usual.columns[i].name));
  }
}

// Equal schemas are one object, since a transaction holds each and the format prepares each.
SharedSchema Share(TableSchema fitted, const TableSchema& usual, const RowSchemas& schemas) {
  for (const auto& [misfit, known] : schemas.by_misfit) {
    if (*known == fitted) return known;
  }
  WarnOfLosses(usual, fitted);
  return std::make_shared<const TableSchema>(std::move(fitted));
}

}  // namespace

const Change& CheckByOwnSchema(RowChecker& checker, const RowMessage& row, Relation& relation,
                               TableCatalog& catalog, std::uint64_t xid) {
  RowSchemas& schemas = relation.row_schemas;
  const auto check = [&](const SharedSchema& schema) -> const Change& {
    if (relation.schema != schema) relation.schema = schema;
    schemas.last = schema.get();
    return checker.Check(row, relation);
  };
  if (relation.schema.get() != schemas.last) StartFromToday(relation, catalog);
  // No relation message marks the moment at which a dropped key is forgotten.
  if (schemas.has_dropped_key && xid != schemas.last_xid &&
      !catalog.RemembersDroppedKey(relation.message.oid)) {
    schemas.has_dropped_key = false;
    RefreshSchema(relation, catalog);
  }
  schemas.last_xid = xid;
  // A change of key waits for the table's writers, so those had their ids first. Only a
  // transaction that overlaps it can be misjudged, and then gets the table's other key.
  const bool is_earlier = schemas.earlier && xid != 0 && Precedes(xid, schemas.key_changed_by);
  const Change& change = check(is_earlier ? schemas.earlier : schemas.today);

  std::string misfit = MisfitOf(change);
  if (misfit.empty()) return change;
  if (is_earlier) misfit += "earlier";
  auto known = schemas.by_misfit.find(misfit);
  if (known == schemas.by_misfit.end()) {
    if (change.row_error != RowError::kNone && RefreshSchema(relation, catalog)) {
      schemas.last = relation.schema.get();
      return CheckByOwnSchema(checker, row, relation, catalog, xid);
    }
    SharedSchema fitted = Share(SchemaThatFits(change, relation, catalog), *change.schema, schemas);
    if (schemas.by_misfit.size() >= kMostMisfitsKept) schemas.by_misfit.clear();
    known = schemas.by_misfit.emplace(std::move(misfit), std::move(fitted)).first;
  }
  return check(known->second);
}

}  // namespace vastcdc::postgres
