#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/spec/canal_column_type.h"
#include "common/spec/canal_spec.h"
#include "worker/format/canal/canal_type.h"
#include "worker/format/time_zone.h"
#include "worker/model/table_plan.h"

namespace vastcdc {

// A column as a MySQL column: of the type that is derived for it, or of one that the manifest
// gives.
class CanalColumn {
 public:
  explicit CanalColumn(const ColumnType& source);
  CanalColumn(const ColumnType& source, const MysqlType& given);

  [[nodiscard]] const CanalType& type() const { return type_; }
  // As a JSON string.
  void AppendValue(std::string& out, std::string_view text, const TimeZone& zone) const;

 private:
  // What MySQL's type asks for beyond the value's plain form.
  enum class Touch { kNone, kDropZeros, kCutFraction, kDropClock, kAddMidnight };

  void FollowNumber(const MysqlType& given);
  void FollowTime(const MysqlType& given);
  void FollowText(const MysqlType& given);
  // Edits the value that starts at `start`, and lacks its closing quote.
  void Retouch(std::string& out, std::size_t start) const;

  CanalType type_;
  ColumnType read_as_;
  Touch touch_ = Touch::kNone;
  std::size_t fraction_digits_ = 0;
};

[[nodiscard]] std::vector<CanalColumn> CanalColumnsOf(const TablePlan& plan, const CanalSpec& spec);

}  // namespace vastcdc
