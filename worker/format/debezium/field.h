#pragma once

#include <string>
#include <vector>

#include "worker/format/debezium/form.h"
#include "worker/model/change.h"
#include "worker/model/table_plan.h"

namespace vastcdc::debezium {

// A column as messages have it. The texts are JSON.
struct Field {
  std::size_t column = 0;
  Form form;
  std::string label;        // The name and a colon.
  std::string schema;       // With the name and the default.
  std::string placeholder;  // For a large value that an update left alone. Empty if it has none.

  // Whether Append can write the value. `scratch` is left with anything.
  [[nodiscard]] bool Holds(RowView row, std::string& scratch) const;

  void Append(std::string& out, RowView row) const {
    const Value& value = row[column];
    out += label;
    // clang-format off
    switch (value.state) {
      case Value::State::kText: form.write(out, form, value.text); break;
      case Value::State::kNull: out += "null"; break;
      case Value::State::kFormatted: out += value.text; break;
      case Value::State::kAbsent: out += form.stand_in; break;
      case Value::State::kUnchanged: out += placeholder; break;
    }
    // clang-format on
  }

  // Kafka Connect has another converter for headers, which prints a decimal as a number.
  void AppendToHeader(std::string& out, RowView row) const;
};

// In the table's order, without the columns that are left out. No key column is.
[[nodiscard]] std::vector<Field> FieldsOf(const TablePlan& plan, const DebeziumSpec& options);

}  // namespace vastcdc::debezium
