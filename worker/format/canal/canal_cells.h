#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "worker/format/canal/canal_column.h"
#include "worker/model/change.h"

namespace vastcdc {

// A part of a buffer that may yet move.
struct Extent {
  std::size_t start = 0;
  std::size_t size = 0;

  [[nodiscard]] std::string_view In(std::string_view buffer) const {
    return buffer.substr(start, size);
  }
};

// A table's columns as its messages have them.
class CanalColumns {
 public:
  // `zone` must outlive it.
  CanalColumns(const TablePlan& plan, const CanalSpec& spec, const TimeZone& zone);

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] const CanalType& type(std::size_t column) const { return columns_[column].type(); }
  // To an open object. Returns where the value stands.
  Extent AppendMember(std::string& out, std::size_t column, const Value& value) const;
  void AppendName(std::string& out, std::size_t column) const;

 private:
  const TimeZone& zone_;
  const std::vector<CanalColumn> columns_;
  std::vector<std::string> names_;  // Each quoted, with its colon.
};

// Renders a change's values once, and remembers where they stand. A value is null or a JSON string,
// and empty if the source did not log it.
class CanalCells {
 public:
  // Appends the row of "data" as an object. The values last as long as `out` keeps it.
  Extent AppendRow(std::string& out, const CanalColumns& columns, const Change& change);
  // Appends the row of an update's "old", to the same buffer.
  Extent AppendChanged(std::string& out, const Change& change);
  // Appends an object of some columns, to another buffer.
  void AppendColumns(std::string& out, const std::vector<std::size_t>& columns) const;

  [[nodiscard]] std::string_view value(std::size_t column) const {
    return values_[column].In(*buffer_);
  }
  // Empty unless the column has changed.
  [[nodiscard]] std::string_view former(std::size_t column) const {
    return changed_[column] == 0 ? std::string_view() : formers_[column].In(*buffer_);
  }
  // A byte for each column.
  [[nodiscard]] std::string_view changed() const { return changed_; }

 private:
  const CanalColumns* columns_ = nullptr;
  const std::string* buffer_ = nullptr;
  std::vector<Extent> values_;
  std::vector<Extent> formers_;
  std::string changed_;
};

// The text that a cell's value stands for, which is empty for null. It may borrow from `scratch`.
[[nodiscard]] std::string_view PlainText(std::string_view value, std::string& scratch);

}  // namespace vastcdc
