#include "worker/sink/change_checker.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/format/causes.h"
#include "worker/format/dead_letter.h"
#include "worker/model/causes.h"
#include "worker/model/row_size.h"

namespace vastcdc {
namespace {

constexpr std::size_t kLongestNamedKey = 200;
constexpr std::size_t kLongestSmallValue = 256;

std::string PlaceOf(const RoutedChange& change) {
  return fmt::format("in {}, {}", change.table.schema->name.ToString(),
                     change.context.position.Describe(change.commit));
}

// The one place where an error shows values, since nothing else would find the row.
std::string KeyClause(const Route& route, const Change& shown) {
  if (route.hides_key() || route.plan().identity.empty()) return "";
  TableSchema schema = *shown.schema;
  schema.key = route.plan().identity;
  Change keyed = shown;
  keyed.schema = &schema;
  std::string key = RawKey(keyed);
  if (key.size() > kLongestNamedKey) {
    key.resize(kLongestNamedKey);
    while (!IsUtf8(key)) key.pop_back();
    key += "...";
  }
  return fmt::format(", to the row {},", key);
}

// An update keeps its old key. A delete keeps its small values too, which may choose its partition.
RowView TrimOldRow(const TablePlan& plan, const Change& repair, std::vector<Value>& values) {
  values.assign(repair.before.begin(), repair.before.end());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::ranges::count(plan.identity, i) + std::ranges::count(plan.schema->key, i) > 0)
      continue;
    if (repair.after.empty() && values[i].text.size() <= kLongestSmallValue) continue;
    values[i] = {Value::State::kAbsent, {}};
  }
  return values;
}

}  // namespace

std::optional<Error> ChangeChecker::CheckValues(const RoutedChange& change) {
  const Change& shown = change.shown;
  if (shown.row_error != RowError::kNone) {
    Change bad = change.source;
    bad.row_error = shown.row_error;
    return ErrorFor(bad, change.context.position, change.commit);
  }
  const std::optional<std::size_t> column = encoder_.FindUnsupported(*change.table.prepared, shown);
  if (!column) return std::nullopt;
  const std::string& name = shown.schema->columns[*column].name;
  if (shown.after.empty() && !shown.before[*column].known()) {
    return Error(kKeyMissing, "{} lacks the old value of {}, which its record needs",
                 PlaceOf(change), name);
  }
  const bool left_out = !shown.after.empty() && !shown.after[*column].known();
  return Error(
      kUnsupportedValue, "{} {} {} that the format has no form for", PlaceOf(change),
      left_out ? "has, for want of REPLICA IDENTITY FULL, an unchanged value in" : "has a value in",
      name);
}

std::optional<Error> ChangeChecker::EncodeToFit(RoutedChange& change,
                                                std::span<const Record>& records) {
  const RoutedTable& table = change.table;
  Change& shown = change.shown;
  std::span<const Record> made;
  std::size_t size = 0;
  const auto fits = [&] {
    size = LeastRecordBytes(shown);
    made = size > table.max_record_bytes ? std::span<const Record>()
                                         : encoder_.Encode(*table.prepared, shown, change.context);
    if (!made.empty()) size = std::ranges::max(made, {}, &Record::size).size();
    if (size > table.max_record_bytes) return false;
    records = made;
    return true;
  };
  if (fits()) return std::nullopt;
  const TablePlan& plan = table.route.plan();
  if (change.context.origin == Origin::kRepair && !shown.before.empty() && !plan.identity.empty()) {
    shown.before = TrimOldRow(plan, shown, trimmed_);
    if (fits()) return std::nullopt;
  }
  return Error(kRecordTooLarge, "{}{} takes {}{} bytes, and the topic {} has room for {}",
               PlaceOf(change), KeyClause(table.route, shown), made.empty() ? "at least " : "",
               size, plan.topic, table.max_record_bytes);
}

}  // namespace vastcdc
