#include "worker/format/canal/canal_column.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spec/canal_rules.h"
#include "worker/format/canal/canal_printing.h"
#include "worker/format/canal/canal_value.h"
#include "worker/format/time_text.h"
#include "worker/model/columns.h"

namespace vastcdc {
namespace {

constexpr std::size_t kDateSize = 10;

bool IsOneOf(TypeKind kind, std::initializer_list<TypeKind> kinds) {
  return std::ranges::find(kinds, kind) != kinds.end();
}

}  // namespace

CanalColumn::CanalColumn(const ColumnType& source) : type_(CanalTypeOf(source)), read_as_(source) {
  if (!source.is_mysql || source.kind != TypeKind::kDecimal) return;
  touch_ = Touch::kDropZeros;
  fraction_digits_ = source.scale.value_or(0);
}

CanalColumn::CanalColumn(const ColumnType& source, const MysqlType& given)
    : type_(DeclaredCanalType(given.text, given.sql_type.value())),
      read_as_(source),
      fraction_digits_(given.fraction_digits) {
  using enum TypeKind;
  if (IsOneOf(source.kind, {kInt8, kInt16, kInt32, kInt64, kUint8, kUint16, kUint32, kUint64,
                            kDecimal, kFloat32, kFloat64})) {
    FollowNumber(given);
  } else if (IsOneOf(source.kind, {kDate, kTime, kTimeWithZone, kTimestamp, kTimestampWithZone})) {
    FollowTime(given);
  } else if (IsOneOf(source.kind, {kChar, kVarchar, kText, kEnum, kBits, kOther})) {
    FollowText(given);
  }
  // Canal has its own ways with these two, whichever server the column is now on.
  const std::string name = LowerAscii(Trim(given.text));
  if (read_as_.kind == kJson) read_as_.is_mysql = name == "json";
  if (given.family == MysqlType::Family::kBinary && name.starts_with("binary")) {
    read_as_.base_name = "binary";
    read_as_.is_mysql = true;
  }
}

void CanalColumn::FollowNumber(const MysqlType& given) {
  if (given.family == MysqlType::Family::kExact) {
    read_as_ = {.kind = TypeKind::kDecimal, .scale = given.fraction_digits};
    touch_ = Touch::kDropZeros;
  } else if (given.family == MysqlType::Family::kFloat) {
    read_as_ = {TypeKind::kFloat32};
  } else if (given.family == MysqlType::Family::kDouble) {
    read_as_ = {TypeKind::kFloat64};
  }
}

void CanalColumn::FollowTime(const MysqlType& given) {
  using enum MysqlType::Family;
  const bool is_date = read_as_.kind == TypeKind::kDate;
  if (given.family == kDate) {
    touch_ = Touch::kDropClock;
  } else if (given.family == kDateTime && is_date) {
    touch_ = Touch::kAddMidnight;
  } else if (given.family == kDateTime || given.family == kTime) {
    read_as_.precision = given.fraction_digits;
    touch_ = Touch::kCutFraction;
  }
}

void CanalColumn::FollowText(const MysqlType& given) {
  using enum MysqlType::Family;
  if (given.family == kEnum || given.family == kSet) {
    read_as_ = {.kind = given.family == kSet ? TypeKind::kText : TypeKind::kEnum,
                .labels = given.labels};
  } else if (given.family == kChar) {
    read_as_ = {TypeKind::kChar};
  } else if (given.family == kText && read_as_.kind != TypeKind::kChar) {
    read_as_ = {TypeKind::kText};
  } else if (read_as_.kind == TypeKind::kBits) {
    if (given.family == kBit) read_as_.length = 64;
  } else if (given.family == kBinary) {
    read_as_ = {TypeKind::kBareBytes};
  }
}

void CanalColumn::AppendValue(std::string& out, std::string_view text, const TimeZone& zone) const {
  const std::size_t start = out.size() + 1;
  AppendCanalValue(out, read_as_, text, zone);
  if (touch_ == Touch::kNone) return;
  out.pop_back();
  Retouch(out, start);
  out += '"';
}

void CanalColumn::Retouch(std::string& out, std::size_t start) const {
  const std::string_view value = std::string_view(out).substr(start);
  if (touch_ == Touch::kDropClock) {
    const bool is_plain = value.find(' ') == kDateSize && IsDigit(value.back());
    if (is_plain) out.resize(start + kDateSize);
  } else if (touch_ == Touch::kAddMidnight) {
    if (value.size() != kDateSize) return;
    out += " 00:00:00";
    AppendFraction(out, {}, static_cast<int>(fraction_digits_));
  } else {
    // What MySQL has no form for has more than digits after its point, and stays as it is.
    const std::size_t point = value.find_last_not_of("0123456789");
    if (point == std::string_view::npos || value[point] != '.') return;
    std::size_t last = point + fraction_digits_;
    if (touch_ == Touch::kDropZeros) {
      last = std::max(point + PrintedFractionDigits(value.substr(point + 1, fraction_digits_)),
                      value.find_last_not_of('0'));
    }
    out.resize(std::min(out.size(), start + (last == point ? point : last + 1)));
  }
}

std::vector<CanalColumn> CanalColumnsOf(const TablePlan& plan, const CanalSpec& spec) {
  const std::vector<Column>& source = plan.schema->columns;
  std::vector<const MysqlType*> given(source.size());
  for (const CanalTypeRule& rule : RulesOf(spec).types) {
    if (!rule.match.Matches(plan.source_name)) continue;
    const auto found = ColumnsNamed(*plan.schema, rule.column, Spelling::kExactElseAnyCase);
    if (!found.empty()) {
      const MysqlType*& type = given[found.front()];
      if (type == nullptr) type = &rule.type;
    } else if (!Contains(rule.match.text(), "*")) {
      log::Warn("kafka.canal.types names the column {}, which the messages of {} lack",
                Quote(rule.column, '"'), plan.source_name.ToString());
    }
  }
  // A mask is text, and an enum's labels would give the values away.
  for (const std::size_t i : plan.masked) {
    using enum MysqlType::Family;
    if (given[i] != nullptr && given[i]->family != kChar && given[i]->family != kText)
      given[i] = nullptr;
  }
  std::vector<CanalColumn> columns;
  columns.reserve(source.size());
  for (std::size_t i = 0; i < source.size(); ++i) {
    const ColumnType& type = source[i].type;
    columns.push_back(given[i] != nullptr ? CanalColumn(type, *given[i]) : CanalColumn(type));
  }
  return columns;
}

}  // namespace vastcdc
