#include "worker/format/avro/from_json.h"

#include <openssl/evp.h>

#include <algorithm>
#include <limits>

#include "common/base/text.h"
#include "worker/format/avro/binary.h"
#include "worker/model/value_text.h"

namespace vastcdc::avro {
namespace {

// Each function takes what it writes off the front of the JSON.
class JsonTranscoder {
 public:
  JsonTranscoder(std::string& out, std::string_view json) : out_(out), rest_(json) {}

  bool Write(const Type& type) {
    using enum Type::Kind;
    // clang-format off
    switch (type.kind) {
      case kBoolean: return WriteBoolean();
      case kInt: return WriteInteger<std::int32_t>();
      case kLong: return WriteInteger<std::int64_t>();
      case kFloat: return WriteFloat<float>();
      case kDouble: return WriteFloat<double>();
      case kBytes: return WriteBytes();
      case kString: return WriteString();
      case kArray: return WriteArray(*type.inner);
      case kRecord: return WriteRecord(type);
      case kOptional: break;
    }
    // clang-format on
    const bool is_null = Skip("null");
    out_ += is_null ? type.null_branch : type.value_branch;
    return is_null || Write(*type.inner);
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  bool Skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::string_view Take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool WriteBoolean() {
    const bool value = Skip("true");
    out_ += value ? '\1' : '\0';
    return value || Skip("false");
  }

  template <std::integral T>
  bool WriteInteger() {
    T number = 0;
    const char* const begin = std::to_address(rest_.begin());
    const auto [end, error] = std::from_chars(begin, std::to_address(rest_.end()), number);
    rest_.remove_prefix(end - begin);
    AppendLong(out_, number);
    return error == std::errc();
  }

  template <std::floating_point T>
  bool WriteFloat() {
    using Limits = std::numeric_limits<T>;
    const std::optional<T> number = Skip(R"("NaN")")        ? Limits::quiet_NaN()
                                    : Skip(R"("Infinity")") ? Limits::infinity()
                                    : Skip(R"("-Infinity")")
                                        ? -Limits::infinity()
                                        : ParseFloat<T>(Take(rest_.find_first_of(",]}")));
    if (number) AppendFloat(out_, *number);
    return number.has_value();
  }

  bool WriteBytes() {
    if (!Skip("\"")) return false;
    const std::string_view digits = Take(rest_.find('"'));
    if (!Skip("\"") || digits.size() % 4 != 0) return false;
    const std::size_t padding = digits.ends_with("==") ? 2 : digits.ends_with('=') ? 1 : 0;
    const std::size_t padded = digits.size() / 4 * 3;
    AppendLong(out_, static_cast<std::int64_t>(padded - padding));
    const std::size_t start = out_.size();
    out_.resize(start + padded);
    const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(&out_[start]),
                                     reinterpret_cast<const unsigned char*>(digits.data()),
                                     static_cast<int>(digits.size()));
    out_.resize(start + padded - padding);
    return size == static_cast<int>(padded);
  }

  bool WriteString() {
    if (!Skip("\"")) return false;
    const std::size_t length = ReserveCount(out_);
    do {
      const auto stop = std::ranges::find_if(rest_, [](char c) { return c == '"' || c == '\\'; });
      out_ += Take(stop - rest_.begin());
      if (Skip("\"")) {
        FillLength(out_, length);
        return true;
      }
    } while (Skip("\\") && WriteEscaped());
    return false;
  }

  // The format escapes nothing beyond ASCII.
  bool WriteEscaped() {
    constexpr std::string_view kNames = "\"\\nrtbf";
    constexpr std::string_view kNamed = "\"\\\n\r\t\b\f";
    if (Skip("u00")) {
      const auto code = ParseInteger<std::uint8_t>(Take(2), 16);
      out_ += static_cast<char>(code.value_or(0));
      return code && *code < 0x80;
    }
    const std::size_t place = rest_.empty() ? kNames.npos : kNames.find(Take(1));
    if (place != kNames.npos) out_ += kNamed[place];
    return place != kNames.npos;
  }

  bool WriteArray(const Type& items) {
    if (!Skip("[")) return false;
    const std::size_t reserved = ReserveCount(out_);
    std::size_t count = 0;
    for (; !Skip("]"); ++count) {
      if ((count > 0 && !Skip(",")) || !Write(items)) return false;
    }
    FillCount(out_, reserved, count);
    if (count > 0) out_ += '\0';  // An empty block ends an array.
    return true;
  }

  bool WriteRecord(const Type& record) {
    if (!Skip("{")) return false;
    for (const Type::Field& field : record.fields) {
      if (&field != &record.fields.front() && !Skip(",")) return false;
      if (!Skip(field.label) || !Write(*field.type)) return false;
    }
    return Skip("}");
  }

  std::string& out_;
  std::string_view rest_;
};

}  // namespace

bool AppendFromJson(std::string& out, const Type& type, std::string_view json) {
  const std::size_t start = out.size();
  JsonTranscoder transcoder(out, json);
  if (transcoder.Write(type) && transcoder.at_end()) return true;
  out.resize(start);
  return false;
}

}  // namespace vastcdc::avro
