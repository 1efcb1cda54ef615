#include "worker/format/avro/to_json.h"

#include <cmath>
#include <utility>

#include "common/base/base64.h"
#include "common/base/text.h"
#include "worker/format/avro/binary.h"
#include "worker/format/number_text.h"
#include "worker/model/json_text.h"

namespace vastcdc::avro {
namespace {

// Each function takes what it prints off the front of the bytes.
class BinaryPrinter {
 public:
  BinaryPrinter(std::string& out, std::string_view bytes) : out_(out), rest_(bytes) {}

  bool Print(const Type& type) {
    using enum Type::Kind;
    // clang-format off
    switch (type.kind) {
      case kBoolean: return PrintBoolean();
      case kInt: return PrintInteger<std::int32_t>();
      case kLong: return PrintInteger<std::int64_t>();
      case kFloat: return PrintFloat<float>();
      case kDouble: return PrintFloat<double>();
      case kBytes: return PrintBytes();
      case kString: return PrintString();
      case kArray: return PrintArray(*type.inner);
      case kRecord: return PrintRecord(type);
      case kOptional: break;
    }
    // clang-format on
    if (!Skip(type.null_branch)) return Skip(type.value_branch) && Print(*type.inner);
    out_ += "null";
    return true;
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  bool Skip(char byte) {
    if (!rest_.starts_with(byte)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool PrintBoolean() {
    const bool value = Skip('\1');
    out_ += value ? "true" : "false";
    return value || Skip('\0');
  }

  template <std::integral T>
  bool PrintInteger() {
    const std::optional<std::int64_t> number = TakeLong(rest_);
    if (!number || !std::in_range<T>(*number)) return false;
    AppendNumber(out_, *number);
    return true;
  }

  template <std::floating_point T>
  bool PrintFloat() {
    const std::optional<T> number = TakeFloat<T>(rest_);
    if (!number) return false;
    if (std::isfinite(*number)) {
      AppendJavaFloat(out_, *number);
    } else {
      out_ += std::isnan(*number) ? R"("NaN")" : *number < 0 ? R"("-Infinity")" : R"("Infinity")";
    }
    return true;
  }

  bool PrintBytes() {
    const std::optional<std::string_view> bytes = TakeBytes(rest_);
    if (!bytes) return false;
    AppendBase64(out_ += '"', *bytes);
    out_ += '"';
    return true;
  }

  bool PrintString() {
    const std::optional<std::string_view> text = TakeBytes(rest_);
    if (!text || !IsUtf8(*text)) return false;
    AppendJsonString(out_, *text);
    return true;
  }

  bool PrintArray(const Type& items) {
    out_ += '[';
    bool first = true;
    for (auto count = TakeLong(rest_); count != 0; count = TakeLong(rest_)) {
      // A block with a negative count also has its size in bytes.
      if (!count || (*count < 0 && !TakeLong(rest_))) return false;
      for (std::int64_t left = *count; left != 0; left += left < 0 ? 1 : -1) {
        if (!std::exchange(first, false)) out_ += ',';
        if (!Print(items)) return false;
      }
    }
    out_ += ']';
    return true;
  }

  bool PrintRecord(const Type& record) {
    out_ += '{';
    for (const Type::Field& field : record.fields) {
      if (&field != &record.fields.front()) out_ += ',';
      out_ += field.label;
      if (!Print(*field.type)) return false;
    }
    out_ += '}';
    return true;
  }

  std::string& out_;
  std::string_view rest_;
};

}  // namespace

bool AppendAsJson(std::string& out, const Type& type, std::string_view bytes) {
  const std::size_t start = out.size();
  BinaryPrinter printer(out, bytes);
  if (printer.Print(type) && printer.at_end()) return true;
  out.resize(start);
  return false;
}

}  // namespace vastcdc::avro
