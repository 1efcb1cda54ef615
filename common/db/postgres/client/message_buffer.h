#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc::db {

// Cuts the bytes of a server into the protocol's messages. A large one gets a string of its own,
// which can be handed on, so that it is in memory only once.
class MessageBuffer {
 public:
  struct Message {
    char type = 0;
    std::string_view body;
  };

  explicit MessageBuffer(std::size_t capacity) : bytes_(capacity) {}

  // Where the next bytes go. It is empty until Next has made room, and ends the last message's
  // life.
  [[nodiscard]] std::span<char> Room();
  void Filled(std::size_t count) { end_ += count; }

  // The next whole message, which lasts until the next call. Throws BadMessage.
  [[nodiscard]] std::optional<Message> Next();
  // The last message's body, with room for a few bytes more.
  [[nodiscard]] std::string Release(std::string_view body);
  // The size of the large message that has begun to arrive, or zero.
  [[nodiscard]] std::size_t awaited() const { return awaited_; }

 private:
  std::vector<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::string large_;
  char large_type_ = 0;
  std::size_t awaited_ = 0;
};

}  // namespace vastcdc::db
