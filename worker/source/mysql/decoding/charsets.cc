#include "worker/source/mysql/decoding/charsets.h"

#include <array>

#include "common/base/text.h"

namespace vastcdc::mysql {
namespace {

// By iconv's names. Those without one are UTF-8 already.
const std::map<std::string, std::string>& CharsetNames() {
  static const std::map<std::string, std::string> names{{"utf8mb4", ""},
                                                        {"utf8mb3", ""},
                                                        {"ascii", ""},
                                                        {"latin1", "CP1252"},
                                                        {"gbk", "GBK"},
                                                        {"gb2312", "GB2312"},
                                                        {"gb18030", "GB18030"},
                                                        {"big5", "BIG5"},
                                                        {"sjis", "CP932"},
                                                        {"cp932", "CP932"},
                                                        {"ujis", "EUC-JP"},
                                                        {"eucjpms", "EUC-JP-MS"},
                                                        {"euckr", "CP949"},
                                                        {"ucs2", "UCS-2BE"},
                                                        {"utf16", "UTF-16BE"},
                                                        {"utf16le", "UTF-16LE"},
                                                        {"utf32", "UTF-32BE"},
                                                        {"latin2", "ISO-8859-2"},
                                                        {"latin5", "ISO-8859-9"},
                                                        {"latin7", "ISO-8859-13"},
                                                        {"greek", "ISO-8859-7"},
                                                        {"hebrew", "ISO-8859-8"},
                                                        {"cp1250", "CP1250"},
                                                        {"cp1251", "CP1251"},
                                                        {"cp1256", "CP1256"},
                                                        {"cp1257", "CP1257"},
                                                        {"cp850", "CP850"},
                                                        {"cp852", "CP852"},
                                                        {"cp866", "CP866"},
                                                        {"koi8r", "KOI8-R"},
                                                        {"koi8u", "KOI8-U"},
                                                        {"tis620", "TIS-620"},
                                                        {"macroman", "MACINTOSH"}};
  return names;
}

class Utf8Check : public db::Converter {
 public:
  std::optional<std::string_view> Convert(std::string_view text) override {
    return IsUtf8(text) ? std::optional(text) : std::nullopt;
  }
};

// MySQL gives the five bytes that Windows leaves out the characters of ISO 8859-1.
class Latin1 : public db::Converter {
 public:
  Latin1() {
    db::Transcoder windows("CP1252", "UTF-8");
    for (std::size_t i = 0; i < characters_.size(); ++i) {
      const std::string byte(1, static_cast<char>(i));
      characters_.at(i) = windows.Convert(byte).value_or("\xC2" + byte);
    }
  }

  std::optional<std::string_view> Convert(std::string_view text) override {
    buffer_.clear();
    for (const char byte : text) {
      const auto number = static_cast<std::uint8_t>(byte);
      number < 0x80 ? buffer_ += byte : buffer_ += characters_.at(number);
    }
    return buffer_;
  }

 private:
  std::array<std::string, 256> characters_;
  std::string buffer_;
};

}  // namespace

bool IsSupportedCharset(const std::string& charset) { return CharsetNames().contains(charset); }

db::Converter& Charsets::From(const std::string& charset) {
  std::unique_ptr<db::Converter>& converter = converters_[charset];
  if (converter) return *converter;
  const std::string& name = CharsetNames().at(charset);
  if (name.empty()) {
    converter = std::make_unique<Utf8Check>();
  } else if (charset == "latin1") {
    converter = std::make_unique<Latin1>();
  } else {
    converter = std::make_unique<db::Transcoder>(name, "UTF-8");
  }
  return *converter;
}

}  // namespace vastcdc::mysql
