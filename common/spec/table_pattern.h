#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/table_name.h"

namespace vastcdc {

// schema.table, where * is any text and case is ignored. Inside double quotes, every character
// stands for itself and case matters.
class TablePattern {
 public:
  [[nodiscard]] static std::optional<TablePattern> Parse(std::string_view text);

  [[nodiscard]] bool Matches(const TableName& name) const;
  // Regular expressions for the server's operator ~, which match the same names.
  [[nodiscard]] TableName ToRegexes() const;
  // A name that it matches, with `filler` for each *, and in lower case but for what is quoted.
  [[nodiscard]] TableName Example(std::string_view filler) const;
  [[nodiscard]] bool MatchesSchema(std::string_view schema) const {
    return PartMatches(schema_, schema);
  }
  [[nodiscard]] bool has_schema_wildcard() const;
  // For the same tables in just that schema.
  [[nodiscard]] TablePattern InSchema(std::string_view schema) const;
  [[nodiscard]] const std::string& text() const { return text_; }
  friend bool operator==(const TablePattern& a, const TablePattern& b) {
    return a.text_ == b.text_;
  }

 private:
  struct Symbol {
    char byte;
    bool quoted;

    [[nodiscard]] bool wildcard() const { return byte == '*' && !quoted; }
  };
  using Part = std::vector<Symbol>;

  static bool PartMatches(const Part& part, std::string_view name);
  static std::string PartRegex(const Part& part);

  std::string text_;
  Part schema_;
  Part table_;
};

struct TableSelection {
  std::vector<TablePattern> include;
  std::vector<TablePattern> exclude;

  [[nodiscard]] bool Excludes(const TableName& name) const;
  [[nodiscard]] bool Selects(const TableName& name) const;
  friend bool operator==(const TableSelection&, const TableSelection&) = default;
};

}  // namespace vastcdc
