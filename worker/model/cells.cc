#include "worker/model/cells.h"

#include "common/base/bytes.h"

namespace vastcdc {
namespace {

// A cell's first byte is one of these, or else the length of its text.
constexpr std::uint8_t kNullCell = 255;
constexpr std::uint8_t kUnknownCell = 254;
constexpr std::uint8_t kLongCell = 253;

}  // namespace

void AppendCell(std::string& out, const Value& value, bool shorten) {
  if (!value.known() || value.state == Value::State::kNull) {
    AppendInteger(out, value.known() ? kNullCell : kUnknownCell);
  } else if (shorten && value.text.size() > sizeof(std::uint64_t)) {
    AppendInteger<std::uint8_t>(out, sizeof(std::uint64_t));
    AppendInteger<std::uint64_t>(out, std::hash<std::string_view>()(value.text));
  } else {
    AppendInteger(out,
                  static_cast<std::uint8_t>(std::min<std::size_t>(value.text.size(), kLongCell)));
    if (value.text.size() >= kLongCell) {
      AppendInteger(out, static_cast<std::uint32_t>(value.text.size()));
    }
    out += value.text;
  }
}

void ReadCells(std::string_view cells, std::vector<Value>& values) {
  values.clear();
  for (ByteReader reader(cells, "the cells of a comparison"); reader.remaining() > 0;) {
    const auto first = reader.Read<std::uint8_t>();
    if (first == kNullCell || first == kUnknownCell) {
      values.push_back({first == kNullCell ? Value::State::kNull : Value::State::kAbsent, {}});
    } else {
      const std::size_t size = first == kLongCell ? reader.Read<std::uint32_t>() : first;
      values.push_back({Value::State::kFormatted, reader.Take(size)});
    }
  }
}

}  // namespace vastcdc
