#include "worker/schema/column_changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "worker/schema/column_numbers.h"

namespace vastcdc::schema {
namespace {

using enum TypeKind;

constexpr std::size_t kMostColumnsNamed = 8;

// A type's name does not count, since it can change without a word in the stream.
// NOLINTNEXTLINE(misc-no-recursion): an array's element is no array.
bool SameType(const ColumnType& a, const ColumnType& b) {
  return a.kind == b.kind && a.length == b.length && a.precision == b.precision &&
         a.scale == b.scale && a.labels == b.labels && a.base_name == b.base_name &&
         std::ranges::equal(a.element, b.element, SameType);
}

bool IsText(const ColumnType& type) {
  return type.kind == kVarchar || (type.kind == kText && type.labels.empty());
}

bool IsSignedInteger(const ColumnType& type) { return type.kind >= kInt8 && type.kind <= kInt64; }

bool HasRoom(const std::optional<int>& before, const std::optional<int>& after) {
  return !after || (before && *before <= *after);
}

// Canal gives an enum's value as the place of its label.
bool KeepsLabels(const ColumnType& before, const ColumnType& after, bool by_place) {
  auto next = after.labels.begin();
  for (const auto& label : before.labels) {
    if (!by_place) next = std::find(next, after.labels.end(), label);
    if (next == after.labels.end() || *next != label) return false;
    ++next;
  }
  return !before.labels.empty();
}

// Whether each value keeps its text in messages.
// NOLINTNEXTLINE(misc-no-recursion): as above.
bool Widens(const ColumnType& before, const ColumnType& after, const KafkaSpec& kafka) {
  if (SameType(before, after)) return true;
  if (IsText(before) && IsText(after)) return HasRoom(before.length, after.length);
  if (IsSignedInteger(before) && IsSignedInteger(after)) return before.kind < after.kind;
  if (before.kind != after.kind) return false;
  if (before.kind == kDecimal) {
    return before.scale == after.scale && HasRoom(before.precision, after.precision);
  }
  if (!before.element.empty() && !after.element.empty()) {
    return Widens(before.element.front(), after.element.front(),
                  {.format = MessageFormat::kWal2json});
  }
  return KeepsLabels(before, after, kafka.format == MessageFormat::kCanal);
}

// Whether MySQL converts each value, and to the text that the source gives it.
bool Converts(const ColumnType& before, const ColumnType& after) {
  const auto whole_digits = [](const ColumnType& type) {
    return IsSignedInteger(type) ? 19 : type.precision.value_or(65) - type.scale.value_or(30);
  };
  if (IsText(after) && !after.length) {
    return IsText(before) || IsSignedInteger(before) || before.kind == kEnum ||
           before.kind == kUuid;
  }
  if (after.kind == kDecimal && (before.kind == kDecimal || IsSignedInteger(before))) {
    return whole_digits(before) <= whole_digits(after) &&
           (IsSignedInteger(before) || before.scale.value_or(30) <= after.scale.value_or(30));
  }
  if (!before.element.empty() && !after.element.empty()) return true;  // Both are text there.
  return before.kind == kEnum && after.kind == kEnum && !before.labels.empty() &&
         before.labels.size() <= after.labels.size();
}

const Column* FindShown(const Version& version, std::int32_t number) {
  return FindColumn(*version.route.plan().schema, number);
}

// Whether the filters pass the same rows. Their columns need not be among those that are sent.
bool SameFilter(const Version& before, const Version& after,
                const std::set<std::int32_t>& replaced) {
  const auto same = [&](const RowFilter::Test& was, const RowFilter::Test& is) {
    const std::int32_t number = after.source.columns[is.column].number;
    return before.source.columns[was.column].number == number && !replaced.contains(number) &&
           Widens(was.type, is.type, {.format = MessageFormat::kWal2json});
  };
  return before.route.filter().passes_nothing() == after.route.filter().passes_nothing() &&
         std::ranges::equal(before.route.filter().tests(), after.route.filter().tests(), same);
}

// Names those of `these` that `others` lacks, after `verb`.
std::string Clause(std::string_view verb, const TableSchema& these, const TableSchema& others) {
  std::vector<std::string> named;
  for (const Column& column : these.columns) {
    const auto other = std::ranges::find(others.columns, column.name, &Column::name);
    if (other != others.columns.end() && SameType(other->type, column.type)) continue;
    named.push_back(column.name + " " + column.type.declared);
  }
  if (named.empty()) return "";
  if (const std::size_t count = named.size(); count > kMostColumnsNamed) {
    named.resize(kMostColumnsNamed);
    named.push_back(fmt::format("and {} more", count - kMostColumnsNamed));
  }
  return fmt::format(" It {} {}.", verb, Join(named, ", "));
}

}  // namespace

bool SameShape(const TableSchema& a, const TableSchema& b) {
  return a.name == b.name && a.key == b.key &&
         std::ranges::equal(a.columns, b.columns, [](const Column& one, const Column& other) {
           return one.name == other.name && SameType(one.type, other.type);
         });
}

ColumnEffect EffectOf(const Version& before, const Version& after,
                      const std::set<std::int32_t>& replaced,
                      const std::set<std::string>& former_columns, const KafkaSpec& kafka) {
  const TableSchema& earlier = *before.route.plan().schema;
  const bool drops = std::ranges::any_of(
      earlier.columns, [&](const Column& one) { return FindShown(after, one.number) == nullptr; });
  ColumnEffect effect{.new_key = !SameKey(before.route.plan(), after.route.plan(), kafka)};
  effect.unsafe_to_alter = effect.new_key;
  effect.loses_name = std::ranges::any_of(earlier.columns, [&](const Column& one) {
    const Column* now = FindShown(after, one.number);
    return now == nullptr || now->name != one.name;
  });
  Repair& repair = effect.repair;
  if (!SameFilter(before, after, replaced)) {
    repair = Repair::Of(Repair::Trigger::kLoss, 0, "has changed in a column of its row filter");
  }
  for (const Column& shown : after.route.plan().schema->columns) {
    const Column& column = *FindColumn(after.source, shown.number);
    const Column* was_shown = FindShown(before, shown.number);
    const auto note = [&](const RowScope& rows, std::string_view what) {
      repair.changed.Merge(rows);
      repair.AddCause(fmt::format("has {} {}", what, Quote(shown.name, '"')));
    };
    const bool new_name = was_shown == nullptr || was_shown->name != shown.name;
    const bool reuses_name =
        new_name && (former_columns.contains(column.name) ||
                     std::ranges::count(earlier.columns, shown.name, &Column::name) > 0);
    if (reuses_name || replaced.contains(shown.number)) {
      note(RowScope::All(), "another column under the name");
      effect.unsafe_to_alter = effect.unsafe_to_alter || reuses_name;
    } else if (new_name && (was_shown != nullptr || drops)) {
      // Beside one that is dropped, a new column may be that one, renamed.
      note({.columns = {column.name}}, "the new column name");
    }
    if (was_shown == nullptr) continue;
    if (!Widens(FindColumn(before.source, shown.number)->type, column.type, kafka)) {
      note(RowScope::All(), "another type or other labels in");
    }
    if (!Widens(was_shown->type, shown.type, kafka) && !Converts(was_shown->type, shown.type)) {
      effect.unsafe_to_alter = true;
    }
  }
  return effect;
}

bool SameKey(const TablePlan& a, const TablePlan& b, const KafkaSpec& kafka) {
  // Debezium's key can have its columns' types in it.
  const bool typed = kafka.format == MessageFormat::kDebezium && kafka.debezium.key_schemas;
  const auto same = [&](std::size_t i, std::size_t j) {
    const Column& before = a.schema->columns[i];
    const Column& after = b.schema->columns[j];
    return before.name == after.name && Widens(before.type, after.type, kafka) &&
           (!typed || IsText(before.type) || SameType(before.type, after.type));
  };
  return std::ranges::equal(a.schema->key, b.schema->key, same) &&
         std::ranges::equal(a.identity, b.identity, same);
}

std::string DescribeColumnChange(const TableSchema& before, const TableSchema& after) {
  const std::string clauses =
      Clause("now has", after, before) + Clause("no longer has", before, after);
  if (clauses.empty()) return "";
  return fmt::format("The columns of {} have changed.{}", after.name.ToString(), clauses);
}

}  // namespace vastcdc::schema
