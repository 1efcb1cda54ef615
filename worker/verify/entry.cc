#include "worker/verify/entry.h"

#include "common/base/bytes.h"

namespace vastcdc::verify {
namespace {

// A cell's first byte is one of these, or else the length of its text.
constexpr std::uint8_t kNullCell = 255;
constexpr std::uint8_t kUnknownCell = 254;
constexpr std::uint8_t kLongCell = 253;

}  // namespace

void AppendEntry(std::string& out, const Entry& entry) {
  AppendInteger(out, entry.table);
  AppendInteger(out, static_cast<std::uint32_t>(entry.identity.size()));
  out += entry.identity;
  AppendInteger(out, entry.position.generation);
  AppendInteger(out, entry.position.commit_end.offset());
  AppendInteger(out, entry.position.ordinal);
  out += static_cast<char>(entry.kind);
  out += static_cast<char>(entry.concurrent);
  out += entry.cells;
}

Entry ReadEntry(std::string_view bytes) {
  ByteReader reader(bytes, "an entry of a comparison");
  return {.table = reader.Read<std::uint32_t>(),
          .identity = reader.Take(reader.Read<std::uint32_t>()),
          .position = {reader.Read<std::uint32_t>(), Lsn(reader.Read<std::uint64_t>()),
                       reader.Read<std::uint64_t>()},
          .kind = static_cast<Entry::Kind>(reader.ReadChar()),
          .concurrent = reader.ReadChar() != 0,
          .cells = reader.TakeRest()};
}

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

}  // namespace vastcdc::verify
