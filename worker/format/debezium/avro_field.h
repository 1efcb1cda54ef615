#pragma once

#include <string>

#include "worker/format/avro/type.h"
#include "worker/format/debezium/field.h"

namespace vastcdc::debezium {

// A column as Avro records have it. Its values are those of the Field's JSON: the common types are
// written directly, and the others are made from that JSON.
class AvroField {
 public:
  // The field must outlive it.
  AvroField(const Field& field, avro::TypePtr type);

  // If the schema cannot hold the value, it appends nothing and returns false. Of a row that has
  // passed Field::Holds, that is only a value from a record that was written before DDL.
  [[nodiscard]] bool Append(std::string& out, RowView row, std::string& scratch) const;

  [[nodiscard]] std::size_t column() const { return field_->column; }
  [[nodiscard]] const avro::Type& type() const { return *type_; }
  // For a value that is not known.
  [[nodiscard]] const std::string& stand_in() const { return stand_in_; }

 private:
  // It appends nothing and returns false for a text that it leaves to the JSON's writer.
  using Shortcut = bool (*)(std::string& out, const Form& form, std::string_view text);

  [[nodiscard]] bool AppendText(std::string& out, std::string_view text,
                                std::string& scratch) const;

  const Field* field_;
  avro::TypePtr type_;
  bool is_optional_;
  Shortcut shortcut_ = nullptr;
  std::string stand_in_;
  std::string placeholder_;  // Empty if it has none.
};

}  // namespace vastcdc::debezium
