#include "worker/format/debezium/avro_field.h"

#include <algorithm>
#include <limits>

#include "common/base/text.h"
#include "worker/format/avro/binary.h"
#include "worker/format/avro/from_json.h"
#include "worker/format/buffer.h"
#include "worker/format/debezium/writers.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

bool PutBytes(std::string& out, const Form& /*form*/, std::string_view text) {
  avro::AppendBytes(out, text);
  return true;
}

bool PutHexBytes(std::string& out, const Form& /*form*/, std::string_view text) {
  const HexBytes hex = ParseHexBytes(text).value();
  avro::AppendLong(out, static_cast<std::int64_t>(hex.size()));
  const std::size_t start = out.size();
  out.resize(start + hex.size());
  for (std::size_t i = 0; i < hex.size(); ++i) out[start + i] = hex[i];
  return true;
}

bool PutBoolean(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<bool> value = ParseBoolean(text);
  if (value) out += *value ? '\1' : '\0';
  return value.has_value();
}

template <std::integral T>
bool PutInteger(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<T> number = ParseInteger<T>(text);
  if (number) avro::AppendLong(out, *number);
  return number.has_value();
}

template <std::floating_point T>
bool PutFloat(std::string& out, const Form& /*form*/, std::string_view text) {
  const std::optional<T> number = ParseFloat<T>(text);
  if (number) avro::AppendFloat(out, *number);
  return number.has_value();
}

// For one that has just the digits of its scale, and fits 64 bits.
bool PutSmallDecimal(std::string& out, const Form& form, std::string_view text) {
  const std::optional<Decimal> number = ParseDecimal(text);
  if (!number || static_cast<int>(number->fraction.size()) != form.type.scale ||
      number->whole.size() + number->fraction.size() >
          std::numeric_limits<std::int64_t>::digits10) {
    return false;
  }
  std::uint64_t digits = 0;
  for (const char digit : number->whole) digits = digits * 10 + (digit - '0');
  for (const char digit : number->fraction) digits = digits * 10 + (digit - '0');
  const bool negative = number->negative && digits != 0;
  // The fewest bytes that hold its two's complement, with the sign's bit.
  const std::size_t size = std::bit_width(negative ? digits - 1 : digits) / 8 + 1;
  std::uint64_t rest = negative ? 0 - digits : digits;
  std::array<char, 1 + sizeof digits> bytes{static_cast<char>(size << 1U)};
  for (std::size_t i = size; i > 0; --i, rest >>= 8U) bytes[i] = static_cast<char>(rest);
  out.append(bytes.data(), size + 1);
  return true;
}

}  // namespace

AvroField::AvroField(const Field& field, avro::TypePtr type)
    : field_(&field),
      type_(std::move(type)),
      is_optional_(type_->kind == avro::Type::Kind::kOptional) {
  using enum avro::Type::Kind;
  const Form& form = field.form;
  const avro::Type::Kind kind = type_->required().kind;
  if (form.write == WriteString || (form.write == WriteBareBytes && kind == kBytes))
    shortcut_ = PutBytes;
  if (form.write == WriteHexBytes && kind == kBytes) shortcut_ = PutHexBytes;
  if (form.write == WriteBoolean) shortcut_ = PutBoolean;
  if (form.write == WriteInteger || form.write == WriteLong) {
    shortcut_ = kind == kInt ? PutInteger<std::int32_t> : PutInteger<std::int64_t>;
  }
  if (form.write == WriteFloat) shortcut_ = PutFloat<float>;
  if (form.write == WriteDouble) shortcut_ = PutFloat<double>;
  if (form.write == WriteScaledDecimal && form.type.kind == TypeKind::kDecimal)
    shortcut_ = PutSmallDecimal;
  if (!avro::AppendFromJson(stand_in_, *type_, form.stand_in)) {
    throw Error(kInternalError, "the type {} has no stand-in in Avro", form.type.declared);
  }
  std::ignore = avro::AppendFromJson(placeholder_, *type_, field.placeholder);
}

bool AvroField::Append(std::string& out, RowView row, std::string& scratch) const {
  const Value& value = row[field_->column];
  switch (value.state) {
    case Value::State::kText:
      return AppendText(out, value.text, scratch);
    case Value::State::kFormatted:
      return avro::AppendFromJson(out, *type_, value.text);
    case Value::State::kNull:
      if (is_optional_) out += type_->null_branch;
      return is_optional_;
    case Value::State::kUnchanged:
      out += placeholder_;
      return !placeholder_.empty();
    case Value::State::kAbsent:
      break;
  }
  out += stand_in_;
  return true;
}

bool AvroField::AppendText(std::string& out, std::string_view text, std::string& scratch) const {
  const Form& form = field_->form;
  if (shortcut_ != nullptr) {
    if (is_optional_) out += type_->value_branch;
    if (shortcut_(out, form, text)) return true;
    if (is_optional_) out.pop_back();
  }
  const bool written =
      form.write(scratch, form, text) && avro::AppendFromJson(out, *type_, scratch);
  Recycle(scratch);
  return written;
}

}  // namespace vastcdc::debezium
