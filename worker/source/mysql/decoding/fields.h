#pragma once

#include <cstdint>

#include "common/base/bytes.h"
#include "common/base/error.h"

// The binlog's kinds of integer. Each reader throws BadMessage rather than pass the end.
namespace vastcdc::mysql {

// The caller has checked the bounds. Spelled out, so that it compiles to one load.
inline std::uint32_t WordAt(std::string_view bytes, std::size_t at) {
  const char* word = &bytes[at];
  const auto byte = [&](int i) -> std::uint32_t { return static_cast<std::uint8_t>(word[i]); };
  return byte(0) | byte(1) << 8U | byte(2) << 16U | byte(3) << 24U;
}

// `size` is at most 8.
inline std::uint64_t ReadLittle(ByteReader& in, std::size_t size) {
  const std::string_view bytes = in.Take(size);
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8U | static_cast<std::uint8_t>(bytes[size]);
  return value;
}

inline std::uint64_t ReadBig(ByteReader& in, std::size_t size) {
  std::uint64_t value = 0;
  for (const char byte : in.Take(size)) value = value << 8U | static_cast<std::uint8_t>(byte);
  return value;
}

inline std::int64_t ReadSigned(ByteReader& in, std::size_t size) {
  const std::size_t unused = 64 - 8 * size;
  return static_cast<std::int64_t>(ReadLittle(in, size) << unused) >> unused;
}

inline std::uint64_t ReadPacked(ByteReader& in) {
  const std::uint64_t first = ReadLittle(in, 1);
  if (first < 252) return first;
  return ReadLittle(in, first == 252 ? 2 : first == 253 ? 3 : 8);
}

// Of MySQL's newer events: the ones at the low end count the further bytes.
inline std::uint64_t ReadVariable(ByteReader& in) {
  const auto first = in.Read<std::uint8_t>();
  const auto more = static_cast<std::size_t>(std::countr_one(first));
  if (more == 8) return ReadLittle(in, 8);
  return (ReadLittle(in, more) << 8U | first) >> (more + 1);
}

template <std::unsigned_integral T>
void AppendLittle(std::string& out, T value) {
  AppendInteger<T, std::endian::little>(out, value);
}

// Apart, so that Require can be inlined.
[[noreturn, gnu::cold, gnu::noinline]] inline void ThrowBadBinlog(const char* what) {
  throw Error(kBadMessage, "the binlog has {}", what);
}

inline void Require(bool holds, const char* what) {
  if (!holds) ThrowBadBinlog(what);
}

}  // namespace vastcdc::mysql
