#include "common/db/postgres/client/message_buffer.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace vastcdc::db {
namespace {

constexpr std::size_t kMessageHeadBytes = 5;
constexpr std::uint32_t kLongestMessage = 0x7FFF'FFFF;
constexpr std::size_t kSpareBytes = 16;

}  // namespace

std::span<char> MessageBuffer::Room() {
  std::memmove(bytes_.data(), bytes_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  return std::span(bytes_).subspan(end_);
}

std::optional<MessageBuffer::Message> MessageBuffer::Next() {
  if (awaited_ == 0) {
    if (!large_.empty()) std::string().swap(large_);
    if (end_ - begin_ < kMessageHeadBytes) return std::nullopt;
    ByteReader reader({bytes_.data() + begin_, end_ - begin_}, "a message of the server");
    const char type = reader.ReadChar();
    const auto length = reader.Read<std::uint32_t>();
    if (length < sizeof length || length > kLongestMessage) {
      throw Error(kBadMessage, "a message of the server claims a length of {}", length);
    }
    const std::size_t size = length - sizeof length;
    if (size <= reader.remaining()) {
      begin_ += kMessageHeadBytes + size;
      return Message{type, reader.Take(size)};
    }
    if (kMessageHeadBytes + size <= bytes_.size()) return std::nullopt;
    begin_ += kMessageHeadBytes;
    large_type_ = type;
    awaited_ = size;
    large_.reserve(size + kSpareBytes);  // It takes no memory until it is written.
  }
  const std::size_t count = std::min(end_ - begin_, awaited_ - large_.size());
  large_.append(bytes_.data() + begin_, count);
  begin_ += count;
  if (large_.size() < awaited_) return std::nullopt;
  awaited_ = 0;
  return Message{large_type_, large_};
}

std::string MessageBuffer::Release(std::string_view body) {
  return large_.empty() ? std::string(body) : std::exchange(large_, {});
}

}  // namespace vastcdc::db
