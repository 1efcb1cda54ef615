#pragma once

#include <optional>
#include <string>

#include "worker/source/mysql/decoding/table_spec.h"
#include "worker/source/mysql/schema/tokens.h"

// Each of these throws NotUnderstood.
namespace vastcdc::mysql {

// A column as a statement gives it.
struct ColumnClause {
  ColumnSpec column;  // Without a number. Its charset is empty if the table's applies.
  bool primary = false;
  bool unique = false;
  std::optional<ForeignKey> foreign_key;
};

// From its name up to the next separator, FIRST, AFTER or PARTITION.
[[nodiscard]] ColumnClause ParseColumn(Tokens& in);
// What follows DEFAULT. Empty for NULL.
[[nodiscard]] std::string ParseDefault(Tokens& in);
// Takes a CHARACTER SET or COLLATE clause if one is next, and updates `charset` by it.
bool ParseCharset(Tokens& in, std::string& charset);
// Names in parentheses.
[[nodiscard]] std::vector<std::string> ParseNames(Tokens& in);
// What follows REFERENCES. The key has no name or columns yet, and its parent may have no database.
// Nothing if it changes no rows.
[[nodiscard]] std::optional<ForeignKey> ParseReference(Tokens& in);
// Gives a text without a charset that one. The charset binary makes it bytes.
void SettleCharset(ColumnSpec& column, const std::string& otherwise);

}  // namespace vastcdc::mysql
