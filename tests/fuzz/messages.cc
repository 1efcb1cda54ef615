#include "common/base/bytes.h"
#include "common/db/postgres/client/message_buffer.h"
#include "tests/fuzz/targets.h"

namespace vastcdc::fuzz {

// The buffer's size, then what the server sends.
void ServerMessages(std::string_view input) {
  ByteReader reader(input, "the input");
  db::MessageBuffer buffer(reader.Read<std::uint8_t>() + 5U);
  for (std::string_view rest = reader.TakeRest(); !rest.empty();) {
    const std::span<char> room = buffer.Room();
    Require(!room.empty(), "reading never stalls");
    const std::size_t count = rest.copy(room.data(), room.size());
    buffer.Filled(count);
    rest.remove_prefix(count);
    while (const auto message = buffer.Next()) {
      Require(message->body.size() < input.size(), "a message lies within the input");
    }
  }
}

}  // namespace vastcdc::fuzz
