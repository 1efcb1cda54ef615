#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "common/db/transcoder.h"

namespace vastcdc::postgres {

// Converts a database's text to UTF-8 as its server does for copies, by asking once for each
// character. iconv will not do: its tables differ from the server's in thousands of codes.
// Nor will a query for each transaction: that costs more than all else that is done for one row.
class CharacterMap : public db::Converter {
 public:
  // The server's conversion. Nothing if it refuses the text.
  using Ask = std::function<std::optional<std::string>(std::string_view)>;

  // `encoding` is the server_encoding.
  CharacterMap(std::string_view encoding, Ask ask);

  [[nodiscard]] std::optional<std::string_view> Convert(std::string_view text) override;

 private:
  enum class Family : std::uint8_t { kOneByte, kTwoBytes, kGb18030, kEuc, kEucTw };

  [[nodiscard]] static Family FamilyOf(std::string_view encoding);
  std::string_view TakeCharacter(std::string_view& rest) const;
  bool ConvertKnown(std::string_view text);
  bool Learn(std::string_view text);

  Family family_;
  Ask ask_;
  std::unordered_map<std::uint32_t, std::string> known_;
  std::string buffer_;
};

}  // namespace vastcdc::postgres
