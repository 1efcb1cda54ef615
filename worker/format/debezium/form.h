#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/spec/debezium_spec.h"
#include "common/state/schema.h"

namespace vastcdc::debezium {

// A schema of Kafka Connect. The texts are JSON where they say so, and left out where empty.
struct Node {
  std::string_view type;
  std::string name;
  std::string parts;    // JSON members: a struct's fields, or an array's items.
  std::string details;  // JSON members: doc or parameters.
  int version = 1;      // Shown with a name, unless it is 0.

  // `default_value` is JSON.
  [[nodiscard]] std::string Json(bool optional, std::string_view field = {},
                                 std::string_view default_value = {}) const;
};

// `fields` are from Node::Json.
[[nodiscard]] Node StructNode(std::string name, const std::vector<std::string>& fields,
                              int version = 1);
[[nodiscard]] Node ArrayNode(const Node& items, bool optional);
[[nodiscard]] Node EnumNode(const std::vector<std::string>& labels);
[[nodiscard]] Node PointNode();

// How the values of one type are written, under one set of options.
struct Form {
  // Appends the JSON for a text that fits the type. If the form cannot hold the value, it appends
  // nothing and returns false.
  using Writer = bool (*)(std::string& out, const Form& form, std::string_view text);

  Writer write = nullptr;
  Node node;
  std::string_view zero;  // The text of Debezium's stand-in for a value that it lacks.
  ColumnType type;
  int digits = 0;  // Of a time's fraction.
  DebeziumSpec::Binary binary = DebeziumSpec::Binary::kBytes;
  std::vector<Form> element;   // One for an array.
  bool nests = false;          // Whether an array may hold arrays, which its schema would deny.
  Writer write_day = nullptr;  // What WriteIfOnCalendar passes a real day to.
  // JSON, for a value that the source did not log, a zero date of MySQL, or an empty geometry.
  std::string stand_in = "null";

  // False if it holds every value of its type.
  [[nodiscard]] bool can_refuse() const;
};

// Nothing for a type whose columns are left out.
[[nodiscard]] std::optional<Form> FormOf(const ColumnType& type, const DebeziumSpec& options);
// The server's text, as a string or as bytes.
[[nodiscard]] Form UnknownForm(const DebeziumSpec& options);

}  // namespace vastcdc::debezium
