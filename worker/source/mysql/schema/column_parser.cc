#include "worker/source/mysql/schema/column_parser.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/cells.h"
#include "worker/source/mysql/decoding/charsets.h"

namespace vastcdc::mysql {
namespace {

constexpr std::uint64_t kRealAsFloat = 1;
constexpr int kMostFloatBits = 24;

// The longer spellings come first.
constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"double precision", "double"},
    {"character varying", "varchar"},
    {"char varying", "varchar"},
    {"nchar varying", "varchar"},
    {"nchar varchar", "varchar"},
    {"long varbinary", "mediumblob"},
    {"long varchar", "mediumtext"},
    {"long char varying", "mediumtext"},
    {"long", "mediumtext"},
    {"character", "char"},
    {"nchar", "char"},
    {"nvarchar", "varchar"},
    {"varcharacter", "varchar"},
    {"integer", "int"},
    {"int1", "tinyint"},
    {"int2", "smallint"},
    {"int3", "mediumint"},
    {"middleint", "mediumint"},
    {"int4", "int"},
    {"int8", "bigint"},
    {"serial", "bigint"},
    {"bool", "tinyint"},
    {"boolean", "tinyint"},
    {"dec", "decimal"},
    {"numeric", "decimal"},
    {"fixed", "decimal"},
    {"float4", "float"},
    {"float8", "double"},
    {"real", "double"},
    {"geomcollection", "geometrycollection"},
});

std::string ParseTypeName(Tokens& in) {
  if ((in.dialect().sql_mode & kRealAsFloat) != 0 && in.Skip("real")) return "float";
  for (const auto& [synonym, name] : kSynonyms) {
    if (in.Skip(synonym)) return std::string(name);
  }
  std::string name = LowerAscii(in.TakeName());
  if (FindType(name) == nullptr) throw NotUnderstood(fmt::format("a column of the type {}", name));
  return name;
}

void ParseArguments(Tokens& in, ColumnSpec& column) {
  const bool has_labels = column.type == "enum" || column.type == "set";
  if (!has_labels && !in.Is("(")) return;
  in.Expect("(");
  do {
    const Token token = in.Take();
    const bool fits = has_labels ? token.kind == Token::Kind::kString
                                 : ParseInteger<std::uint32_t>(token.text).has_value();
    if (!fits) throw NotUnderstood("a type in an unknown form");
    column.arguments.push_back(token.text.substr(0, token.text.find_last_not_of(' ') + 1));
  } while (in.Skip(","));
  in.Expect(")");
}

// The server picks a type by these sizes, and keeps none of them.
void ResolveSizes(ColumnSpec& column) {
  if (column.arguments.size() != 1) return;
  const auto size = ParseInteger<std::uint32_t>(column.arguments.front()).value_or(0);
  if (column.type == "float") {
    if (size > kMostFloatBits) column.type = "double";
  } else if (column.type == "blob" || column.type == "text") {
    // Of a text, the size is in characters, which may take more bytes than this assumes.
    const char* prefix = size > 0xFFFFFF ? "long" : size > 0xFFFF ? "medium" : "";
    column.type.insert(0, size > 0 && size <= 0xFF && column.type == "blob" ? "tiny" : prefix);
  } else {
    return;
  }
  column.arguments.clear();
}

void ParseType(Tokens& in, ColumnClause& clause) {
  ColumnSpec& column = clause.column;
  if (in.Skip("national") || in.IsOneOf({"nchar", "nvarchar"})) column.charset = "utf8mb3";
  if (in.IsOneOf({"bool", "boolean"})) column.arguments = {"1"};
  if (in.Is("serial"))
    clause.unique = column.is_unsigned = column.not_null = column.generated = true;
  column.type = ParseTypeName(in);
  ParseArguments(in, column);
  ResolveSizes(column);
  if (column.type == "json" && in.dialect().is_mariadb) {
    column.type = "longtext";
    column.charset = "utf8mb4";
  }
}

// False for one that has no bearing on the rows.
bool ParseAttribute(Tokens& in, ColumnClause& clause) {
  ColumnSpec& column = clause.column;
  if (in.Skip("unsigned")) {
    column.is_unsigned = true;
  } else if (in.Skip("zerofill")) {
    column.is_unsigned = column.zerofill = true;
  } else if (in.IsOneOf({"ascii", "unicode", "byte"})) {
    column.charset = in.Is("ascii") ? "latin1" : in.Is("byte") ? "binary" : "ucs2";
    in.Take();
  } else if (in.Skip("not null")) {
    column.not_null = true;
  } else if (in.Skip("serial default value")) {
    clause.unique = column.not_null = column.generated = true;
  } else if (in.Skip("default")) {
    column.default_sql = ParseDefault(in);
  } else if (in.Skip("unique key") || in.Skip("unique")) {
    clause.unique = true;
  } else if (in.Skip("key")) {
    clause.primary = true;
  } else if (in.Is("compressed") || in.Skip("as row") || in.Skip("with system versioning")) {
    throw NotUnderstood("a column that is compressed or has system versions");
  } else if (in.Skip("as") || in.Skip("auto_increment")) {
    column.generated = true;
  } else if (in.Skip("references")) {
    clause.foreign_key = ParseReference(in);
  } else {
    return ParseCharset(in, column.charset) || in.Skip("column_format compressed") ||
           in.Skip("column_format default") || in.Skip("storage default");
  }
  return true;
}

ForeignKey::Action ParseAction(Tokens& in) {
  if (in.Skip("cascade")) return ForeignKey::Action::kCascade;
  if (in.Skip("set null")) return ForeignKey::Action::kSetNull;
  if (!in.Skip("no action") && !in.Skip("set default")) in.Expect("restrict");
  return ForeignKey::Action::kNone;
}

}  // namespace

ColumnClause ParseColumn(Tokens& in) {
  ColumnClause clause{{.name = in.TakeName()}};
  ParseType(in, clause);
  while (!in.AtSeparator() && !in.IsOneOf({"first", "after", "partition"})) {
    if (!ParseAttribute(in, clause)) in.SkipItem();
  }
  return clause;
}

std::string ParseDefault(Tokens& in) {
  constexpr const char* kExpression = "(expression)";
  if (in.Skip("null")) return "";
  if (in.next().kind == Token::Kind::kString) return Quote(in.Take().text, '\'');
  if (in.Is("(")) {
    in.SkipItem();
    return kExpression;
  }
  std::string text = in.Skip("-") ? "-" : "";
  in.Skip("+");
  if (!in.Is(".")) text += LowerAscii(in.Take().text);
  if (in.Skip(".")) {
    const bool has_fraction = !in.done() && ParseInteger<std::uint8_t>(in.next().text.substr(0, 1));
    text += "." + (has_fraction ? in.Take().text : "");
  }
  // As in b'101' and _utf8mb4'text'.
  if (in.next().kind == Token::Kind::kString) {
    return (text.starts_with('_') || text == "n" ? "" : text) + Quote(in.Take().text, '\'');
  }
  if (in.Is("(")) in.SkipItem();
  return text;
}

bool ParseCharset(Tokens& in, std::string& charset) {
  const bool is_collation = in.Skip("collate");
  if (!is_collation && !in.Skip("character set") && !in.Skip("char set") && !in.Skip("charset")) {
    return false;
  }
  in.Skip("=");
  std::string name = LowerAscii(in.TakeName());
  // MariaDB has collations that fit several charsets.
  if (is_collation && (name == "default" || name.starts_with("uca"))) return true;
  name = name.substr(0, name.find('_'));
  charset = name == "utf8" ? "utf8mb3" : name;
  return true;
}

std::vector<std::string> ParseNames(Tokens& in) {
  std::vector<std::string> names;
  in.Expect("(");
  do {
    names.push_back(in.TakeName());
    in.SkipToSeparator();
  } while (in.Skip(","));
  in.Expect(")");
  return names;
}

std::optional<ForeignKey> ParseReference(Tokens& in) {
  const auto take_name = [&] {
    return in.dialect().lowers_names ? LowerAscii(in.TakeName()) : in.TakeName();
  };
  ForeignKey key{.parent = {"", take_name()}};
  if (in.Skip(".")) key.parent = {key.parent.table, take_name()};
  if (in.Is("(")) key.parent_columns = ParseNames(in);
  if (in.Skip("match")) in.Take();
  for (int i = 0; i < 2; ++i) {
    if (in.Skip("on delete")) key.on_delete = ParseAction(in);
    if (in.Skip("on update")) key.on_update = ParseAction(in);
  }
  constexpr auto kNone = ForeignKey::Action::kNone;
  if (key.on_delete == kNone && key.on_update == kNone) return std::nullopt;
  return key;
}

void SettleCharset(ColumnSpec& column, const std::string& otherwise) {
  if (column.facts().family != Family::kText) return column.charset.clear();
  if (column.charset.empty()) column.charset = otherwise;
  if (column.charset == "binary") {
    const bool is_blob = column.facts().logged_as == code::kBlob;
    column.type.replace(column.type.size() - 4, 4, is_blob ? "blob" : "binary");
    column.charset.clear();
  } else if (!IsSupportedCharset(column.charset)) {
    throw NotUnderstood(fmt::format("a column in the charset {}", column.charset));
  }
}

}  // namespace vastcdc::mysql
