#include "worker/source/mysql/schema/tokens.h"

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/table_spec.h"

namespace vastcdc::mysql {
namespace {

constexpr std::uint64_t kAnsiQuotes = 1U << 2U;
constexpr std::uint64_t kNoBackslashEscapes = 1U << 20U;

bool IsWordByte(char c) { return IsAlphanumeric(c) || c == '_' || c == '$' || (c & 0x80) != 0; }

bool IsBlank(char c) { return static_cast<std::uint8_t>(c) <= ' '; }

std::string Unescaped(char c) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", 6);
  if (c == '%' || c == '_') return {'\\', c};
  const std::size_t at = kLetters.find(c);
  return {at == std::string_view::npos ? c : kMeanings[at]};
}

}  // namespace

bool Tokens::Is(std::string_view keyword) const {
  return (next_.kind == Token::Kind::kWord || next_.kind == Token::Kind::kSymbol) &&
         SameName(next_.text, keyword);
}

bool Tokens::IsOneOf(std::initializer_list<std::string_view> keywords) const {
  return std::ranges::any_of(keywords, [&](std::string_view keyword) { return Is(keyword); });
}

Token Tokens::Take() {
  using enum Token::Kind;
  Token taken = std::exchange(next_, {});
  SkipSpace();
  if (rest_.empty()) return taken;
  const char first = rest_.front();
  if (first == '`' || (first == '"' && (dialect_.sql_mode & kAnsiQuotes) != 0)) {
    next_ = {kQuotedName, ReadQuoted(first, false)};
  } else if (first == '\'' || first == '"') {
    next_ = {kString, ReadQuoted(first, (dialect_.sql_mode & kNoBackslashEscapes) == 0)};
  } else {
    const auto size = std::ranges::find_if_not(rest_, IsWordByte) - rest_.begin();
    next_ = {size > 0 ? kWord : kSymbol,
             std::string(rest_.substr(0, std::max<std::size_t>(size, 1)))};
    rest_.remove_prefix(next_.text.size());
  }
  if (!IsUtf8(next_.text)) next_ = {kSymbol, "?"};
  return taken;
}

bool Tokens::Skip(std::string_view keywords) {
  if (!Is(keywords.substr(0, keywords.find(' ')))) return false;
  Tokens ahead = *this;
  for (const std::string_view keyword : Split(keywords, ' ')) {
    if (!ahead.Is(keyword)) return false;
    ahead.Take();
  }
  *this = std::move(ahead);
  return true;
}

void Tokens::Expect(std::string_view keywords) {
  if (!Skip(keywords)) throw NotUnderstood("a definition in an unknown form");
}

std::string Tokens::TakeName() {
  if (done() || next_.kind == Token::Kind::kSymbol) {
    throw NotUnderstood("a definition in an unknown form");
  }
  return Take().text;
}

void Tokens::SkipItem() {
  int depth = 0;
  do {
    if (Is("(")) ++depth;
    if (Is(")")) --depth;
    Take();
  } while (depth > 0 && !done());
}

void Tokens::SkipToSeparator() {
  while (!AtSeparator()) SkipItem();
}

// The server logs a comment whose version it has not reached as an ordinary one.
void Tokens::SkipSpace() {
  const auto skip_past = [&](std::string_view end, std::size_t from) {
    const std::size_t at = rest_.find(end, from);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  };
  while (!rest_.empty()) {
    if (IsBlank(rest_.front())) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("/*!") || (dialect_.is_mariadb && rest_.starts_with("/*M!"))) {
      skip_past("!", 0);
      while (!rest_.empty() && IsDigit(rest_.front())) rest_.remove_prefix(1);
      in_code_comment_ = true;
    } else if (rest_.starts_with("*/") && std::exchange(in_code_comment_, false)) {
      rest_.remove_prefix(2);
    } else if (rest_.starts_with("/*")) {
      skip_past("*/", 2);
    } else if (rest_.starts_with('#') ||
               (rest_.starts_with("--") && (rest_.size() == 2 || IsBlank(rest_[2])))) {
      skip_past("\n", 0);
    } else {
      return;
    }
  }
}

std::string Tokens::ReadQuoted(char quote, bool has_escapes) {
  std::string text;
  std::size_t at = 1;
  for (; at < rest_.size(); ++at) {
    const bool has_more = at + 1 < rest_.size();
    if (rest_[at] == quote && !(has_more && rest_[at + 1] == quote)) break;
    if (rest_[at] == quote) {
      text += rest_[++at];
    } else if (has_escapes && rest_[at] == '\\' && has_more) {
      text += Unescaped(rest_[++at]);
    } else {
      text += rest_[at];
    }
  }
  rest_.remove_prefix(std::min(at + 1, rest_.size()));
  return text;
}

}  // namespace vastcdc::mysql
