#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace vastcdc {

// Reads the fields of a wire message, and throws BadMessage instead of passing its end.
// The views that it returns borrow from the message.
class ByteReader {
 public:
  // `what` names the message in errors, and must outlive the reader.
  ByteReader(std::string_view message, std::string_view what) : rest_(message), what_(what) {}

  std::string_view Take(std::size_t count) {
    if (count > rest_.size()) ThrowCutShort(count);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::string_view TakeRest() { return Take(rest_.size()); }
  // Up to a NUL, which is consumed and not returned.
  std::string_view TakeString();
  char ReadChar() { return Take(1).front(); }

  template <std::unsigned_integral T, std::endian Order = std::endian::big>
  T Read() {
    const std::string_view bytes = Take(sizeof(T));
    std::uint64_t value = 0;
#pragma GCC unroll 8  // Only then does g++ make one load of it.
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      const std::size_t index = Order == std::endian::big ? i : sizeof(T) - 1 - i;
      value = (value << 8U) | static_cast<std::uint8_t>(bytes[index]);
    }
    return static_cast<T>(value);
  }

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }
  void ExpectEnd() const;

 private:
  [[noreturn]] void ThrowCutShort(std::size_t wanted) const;

  std::string_view rest_;
  std::string_view what_;
};

template <std::unsigned_integral T, std::endian Order = std::endian::big>
void AppendInteger(std::string& out, T value) {
  std::array<char, sizeof(T)> bytes{};
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    const std::size_t byte = Order == std::endian::big ? sizeof(T) - 1 - i : i;
    bytes[i] = static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * byte));
  }
  out.append(bytes.data(), bytes.size());
}

}  // namespace vastcdc
