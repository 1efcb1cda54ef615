#include "worker/source/mysql/decoding/checksum.h"

#include <zlib.h>

#include <array>

#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

// zlib is fast only on long inputs, and most events have a few dozen bytes.
constexpr std::size_t kShortestForZlib = 512;

// For "slicing by 8": what a byte adds when that many bytes follow it.
constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ (crc & 1U) * 0xEDB88320U;
      table[byte] = crc;
    }
  }
  return tables;
}();

std::uint32_t CrcOfWord(std::uint32_t word, std::size_t following) {
  return kCrcTables[following + 3][word & 0xFFU] ^ kCrcTables[following + 2][word >> 8U & 0xFFU] ^
         kCrcTables[following + 1][word >> 16U & 0xFFU] ^ kCrcTables[following][word >> 24U];
}

}  // namespace

std::uint32_t EventChecksum(std::string_view bytes) {
  if (bytes.size() >= kShortestForZlib) {
    return static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  }
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = CrcOfWord(crc ^ WordAt(bytes, 0), 4) ^ CrcOfWord(WordAt(bytes, 4), 0);
  }
  for (const char byte : bytes) {
    crc = crc >> 8U ^ kCrcTables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xFFU];
  }
  return ~crc;
}

}  // namespace vastcdc::mysql
