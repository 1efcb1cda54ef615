#include "common/spec/table_pattern.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc {
namespace {

bool AnyMatches(const std::vector<TablePattern>& patterns, const TableName& name) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) { return pattern.Matches(name); });
}

}  // namespace

std::optional<TablePattern> TablePattern::Parse(std::string_view text) {
  TablePattern pattern;
  pattern.text_ = text;
  Part* part = &pattern.schema_;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quoted && text.substr(i, 2) == "\"\"") {
      part->push_back({text[++i], true});
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (text[i] == '.' && !quoted) {
      if (part == &pattern.table_) return std::nullopt;
      part = &pattern.table_;
    } else {
      part->push_back({text[i], quoted});
    }
  }
  if (quoted || pattern.schema_.empty() || pattern.table_.empty()) return std::nullopt;
  return pattern;
}

bool TablePattern::Matches(const TableName& name) const {
  return PartMatches(schema_, name.schema) && PartMatches(table_, name.table);
}

bool TablePattern::has_schema_wildcard() const {
  return std::ranges::any_of(schema_, &Symbol::wildcard);
}

TablePattern TablePattern::InSchema(std::string_view schema) const {
  std::size_t dot = 0;
  for (bool quoted = false; quoted || text_.at(dot) != '.'; ++dot) {
    if (text_.at(dot) == '"') quoted = !quoted;
  }
  return Parse(Quote(schema, '"') + text_.substr(dot)).value();
}

// Only the latest wildcard is ever revisited, which keeps the time quadratic at worst.
bool TablePattern::PartMatches(const Part& part, std::string_view name) {
  std::size_t next = 0;
  std::optional<std::size_t> after_wildcard;
  std::size_t wildcard_end = 0;
  for (std::size_t at = 0; at < name.size();) {
    const Symbol* symbol = next < part.size() ? &part[next] : nullptr;
    if (symbol != nullptr && symbol->wildcard()) {
      after_wildcard = ++next;
      wildcard_end = at;
    } else if (symbol != nullptr &&
               (symbol->quoted ? symbol->byte == name[at]
                               : LowerAscii(symbol->byte) == LowerAscii(name[at]))) {
      ++next;
      ++at;
    } else if (after_wildcard) {
      next = *after_wildcard;
      at = ++wildcard_end;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(std::span(part).subspan(next), &Symbol::wildcard);
}

TableName TablePattern::ToRegexes() const { return {PartRegex(schema_), PartRegex(table_)}; }

std::string TablePattern::PartRegex(const Part& part) {
  const bool exact_case = std::ranges::any_of(part, &Symbol::quoted);
  std::string regex = exact_case ? "^" : "(?i)^";
  for (const Symbol& symbol : part) {
    const char lower = LowerAscii(symbol.byte);
    if (symbol.wildcard()) {
      regex += ".*";
    } else if (exact_case && !symbol.quoted && lower >= 'a' && lower <= 'z') {
      regex += {'[', lower, static_cast<char>(lower - 'a' + 'A'), ']'};
    } else {
      if (Contains(R"(\^$.*+?()[]{}|)", {&symbol.byte, 1})) regex += '\\';
      regex += symbol.byte;
    }
  }
  return regex + "$";
}

TableName TablePattern::Example(std::string_view filler) const {
  const auto example = [&](const Part& part) {
    std::string name;
    for (const Symbol& symbol : part) {
      if (symbol.wildcard()) name += filler;
      if (!symbol.wildcard()) name += symbol.quoted ? symbol.byte : LowerAscii(symbol.byte);
    }
    return name;
  };
  return {example(schema_), example(table_)};
}

bool TableSelection::Excludes(const TableName& name) const { return AnyMatches(exclude, name); }

bool TableSelection::Selects(const TableName& name) const {
  return AnyMatches(include, name) && !Excludes(name);
}

}  // namespace vastcdc
