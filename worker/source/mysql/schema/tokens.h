#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc::mysql {

// A statement, or a part of one, whose effect is not known. The text has none of its values.
class NotUnderstood : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What decides how a statement is read.
struct Dialect {
  std::uint64_t sql_mode = 0;
  bool is_mariadb = false;
  bool lowers_names = false;  // Of databases and tables.
};

struct Token {
  // A word is a keyword, a name or a number.
  enum class Kind : std::uint8_t { kEnd, kWord, kQuotedName, kString, kSymbol };

  Kind kind = Kind::kEnd;
  std::string text;  // Valid UTF-8, without quotes.
};

// A statement's tokens, read one at a time, since it can have megabytes of values. Keywords are
// given in lower case, and a symbol counts as one. A copy marks a place to come back to.
class Tokens {
 public:
  // The text must outlive it.
  Tokens(std::string_view sql, Dialect dialect) : rest_(sql), dialect_(dialect) { Take(); }

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] const Token& next() const { return next_; }
  [[nodiscard]] bool done() const { return next_.kind == Token::Kind::kEnd; }
  [[nodiscard]] bool Is(std::string_view keyword) const;
  [[nodiscard]] bool IsOneOf(std::initializer_list<std::string_view> keywords) const;
  // At the end of an item of a list.
  [[nodiscard]] bool AtSeparator() const { return done() || IsOneOf({",", ")", ";"}); }

  Token Take();
  // Takes all of the keywords, which have spaces between them, or none.
  bool Skip(std::string_view keywords);
  // These two throw NotUnderstood.
  void Expect(std::string_view keywords);
  std::string TakeName();
  // A token, or all that is in a pair of parentheses.
  void SkipItem();
  void SkipToSeparator();

 private:
  void SkipSpace();
  std::string ReadQuoted(char quote, bool has_escapes);

  std::string_view rest_;
  Dialect dialect_;
  Token next_;
  bool in_code_comment_ = false;
};

}  // namespace vastcdc::mysql
