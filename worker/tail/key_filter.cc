#include "worker/tail/key_filter.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/tail/typed_text.h"

namespace vastcdc::tail {
namespace {

std::string Unquoted(std::string_view text) {
  text = Trim(text);
  const bool quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

// Without the padding of a char(n), and the zeros that end a number's fraction.
std::string_view Unpadded(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (std::ranges::count(text, '.') != 1 || text.find_first_not_of("-.0123456789") != text.npos) {
    return text;
  }
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

bool HasValue(const JsonMember& member, const std::string& typed, const TableSchema* table) {
  if (Unpadded(PlainTextOf(member.json)) == Unpadded(typed)) return true;
  const ColumnType* type = nullptr;
  if (table != nullptr) {
    const auto column = std::ranges::find(table->columns, member.name, &Column::name);
    if (column != table->columns.end()) type = &column->type;
  }
  return std::ranges::any_of(TypedTextsOf(member.json, type), [&](const std::string& text) {
    return Unpadded(text) == Unpadded(typed);
  });
}

// The old row of an update can have just the columns that changed.
JsonMembers OldRowOf(const Delivery& delivery) {
  JsonMembers row = delivery.old_key;
  for (const JsonMembers* more : {&delivery.before, &delivery.after}) {
    for (const JsonMember& member : *more) {
      if (FindMember(row, member.name) == nullptr) row.push_back(member);
    }
  }
  return row;
}

}  // namespace

KeyFilter::KeyFilter(std::string_view text) {
  const auto term_of = [](std::string_view part) {
    const std::size_t equals = part.find('=');
    if (equals == part.npos) return Term{"", Unquoted(part)};
    return Term{LowerAscii(Unquoted(part.substr(0, equals))), Unquoted(part.substr(equals + 1))};
  };
  readings_.push_back({{"", std::string(text)}});
  const Term whole = term_of(text);
  if (whole.value != text && !text.starts_with('=')) readings_.push_back({whole});
  if (!Contains(text, ",")) return;
  Reading& parts = readings_.emplace_back();
  for (const std::string_view part : Split(text, ',')) parts.push_back(term_of(part));
}

bool KeyFilter::Matches(const Delivery& delivery, const TableSchema* table) const {
  const auto fits = [&](const JsonMembers& key, const JsonMembers& row) {
    return std::ranges::any_of(
        readings_, [&](const Reading& reading) { return Fits(reading, key, row, table); });
  };
  if (fits(delivery.key, delivery.after.empty() ? delivery.before : delivery.after)) return true;
  if (delivery.old_key.empty() && (delivery.before.empty() || delivery.after.empty())) return false;
  return fits(delivery.old_key.empty() ? delivery.key : delivery.old_key, OldRowOf(delivery));
}

bool KeyFilter::Fits(const Reading& reading, const JsonMembers& key, const JsonMembers& row,
                     const TableSchema* table) {
  for (std::size_t i = 0; i < reading.size(); ++i) {
    const Term& term = reading[i];
    const auto has_it = [&](const JsonMember& member) {
      return (term.column.empty() || LowerAscii(member.name) == term.column) &&
             HasValue(member, term.value, table);
    };
    // Several values without names are the key's, in its order.
    const bool by_place = term.column.empty() && reading.size() > 1 && !key.empty();
    const bool in_row = !term.column.empty() || key.empty();
    const bool found =
        by_place ? key.size() == reading.size() && has_it(key[i])
                 : std::ranges::any_of(key, has_it) || (in_row && std::ranges::any_of(row, has_it));
    if (!found) return false;
  }
  return true;
}

}  // namespace vastcdc::tail
