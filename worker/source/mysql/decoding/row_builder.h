#pragma once

#include <vector>

#include "worker/model/change.h"
#include "worker/source/mysql/decoding/charsets.h"
#include "worker/source/mysql/decoding/table_spec.h"

namespace vastcdc::mysql {

// A column with what each of its values needs. The spec must outlive it.
struct ColumnPlan {
  ColumnPlan(const ColumnSpec& column, Charsets& charsets);

  const ColumnSpec* spec;
  TypeFacts facts;
  db::Converter* converter = nullptr;  // For a text.
  std::size_t size = 0;                // Of a bit or binary column.
};

// Makes the values of a row. The binlog and queries share it, so that both give the same texts.
class RowBuilder {
 public:
  static constexpr std::size_t kMostKeptBytes = 1 << 20;  // From one row to the next.

  void Begin();
  // Each column takes one call of AddNull, or else anything appended to text() and one of Close.
  void AddNull() { ends_.push_back(kNull); }
  [[nodiscard]] std::string& text() { return text_; }
  void Close() { ends_.push_back(text_.size()); }

  // These append to text(). The first is for a text, bytes, a UUID or an address, as it is stored.
  void AppendStored(const ColumnPlan& column, std::string_view bytes);
  // For a bit column, an enum or a set.
  void AppendNumbered(const ColumnPlan& column, std::uint64_t number);
  void AppendFloat(float number);
  void AppendDouble(double number);
  void Fail(RowError error);

  // It lasts until the next Begin. Any error goes to the change, unless that has one.
  [[nodiscard]] RowView Finish(Change& change);

 private:
  static constexpr std::size_t kNull = SIZE_MAX;

  std::string text_;
  std::vector<std::size_t> ends_;
  std::vector<Value> values_;
  RowError error_ = RowError::kNone;
  std::size_t error_column_ = 0;
};

}  // namespace vastcdc::mysql
