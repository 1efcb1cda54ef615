#include "worker/verify/entry.h"

#include "common/base/bytes.h"

namespace vastcdc::verify {

void AppendEntry(std::string& out, const Entry& entry) {
  AppendInteger(out, entry.table);
  AppendInteger(out, static_cast<std::uint32_t>(entry.identity.size()));
  out += entry.identity;
  AppendInteger(out, entry.position.generation);
  AppendInteger(out, entry.position.sequence);
  AppendInteger(out, entry.position.ordinal);
  out += static_cast<char>(entry.kind);
  out += static_cast<char>(entry.concurrent);
  out += static_cast<char>(entry.scope.added);
  out += static_cast<char>(entry.scope.changed);
  AppendInteger(out, static_cast<std::uint16_t>(entry.marks.size()));
  out += entry.marks;
  out += entry.cells;
}

Entry ReadEntry(std::string_view bytes) {
  ByteReader reader(bytes, "an entry of a comparison");
  return {.table = reader.Read<std::uint32_t>(),
          .identity = reader.Take(reader.Read<std::uint32_t>()),
          .position = {reader.Read<std::uint32_t>(), reader.Read<std::uint64_t>(),
                       reader.Read<std::uint64_t>()},
          .kind = static_cast<Entry::Kind>(reader.ReadChar()),
          .concurrent = reader.ReadChar() != 0,
          .scope = {reader.ReadChar() != 0, reader.ReadChar() != 0},
          .marks = reader.Take(reader.Read<std::uint16_t>()),
          .cells = reader.TakeRest()};
}

}  // namespace vastcdc::verify
