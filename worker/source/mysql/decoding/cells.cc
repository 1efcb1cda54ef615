#include "worker/source/mysql/decoding/cells.h"

#include <array>
#include <chrono>

#include "common/base/text.h"
#include "worker/model/three_fields.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::array<std::uint64_t, 10> kPowers{
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
constexpr unsigned kGroupDigits = 9;
constexpr unsigned kMicroDigits = 6;
constexpr unsigned kMicroBits = 24;

void AppendDay(std::string& out, std::uint64_t year, std::uint64_t month, std::uint64_t day) {
  AppendThreeFields(out, year, 4, '-', month, day);
}

void AppendClock(std::string& out, std::uint64_t hour, std::uint64_t minute, std::uint64_t second) {
  AppendThreeFields(out, hour, 2, ':', minute, second);
}

void AppendMicros(std::string& out, std::uint64_t micros, unsigned digits) {
  Require(micros < kPowers[kMicroDigits], "a time with a bad fraction");
  if (digits > 0) AppendNumber(out += '.', micros / kPowers.at(kMicroDigits - digits), digits);
}

// A byte holds two digits.
std::uint64_t ReadMicros(ByteReader& in, unsigned digits) {
  const unsigned bytes = (digits + 1) / 2;
  return ReadBig(in, bytes) * kPowers.at(kMicroDigits - 2 * bytes);
}

// The whole is one number with an offset, so a negative time's fraction counts from above.
std::int64_t ReadTime(ByteReader& in, unsigned digits) {
  const unsigned bytes = (digits + 1) / 2;
  const std::int64_t value =
      static_cast<std::int64_t>(ReadBig(in, 3 + bytes)) - (std::int64_t{0x800000} << 8 * bytes);
  const auto size = static_cast<std::uint64_t>(std::abs(value));
  const std::uint64_t micros =
      (size & ((1U << 8 * bytes) - 1)) * kPowers.at(kMicroDigits - 2 * bytes);
  const auto packed = static_cast<std::int64_t>((size >> 8 * bytes << kMicroBits) + micros);
  return value < 0 ? -packed : packed;
}

void AppendInstant(std::string& out, std::uint64_t seconds, std::uint64_t micros, unsigned digits) {
  constexpr std::uint64_t kDay = 86400;
  if (seconds == 0 && micros == 0) {
    AppendDay(out, 0, 0, 0);
  } else {
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(seconds / kDay))};
    AppendDay(out, static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
              static_cast<unsigned>(date.day()));
  }
  AppendClock(out += ' ', seconds % kDay / 3600, seconds / 60 % 60, seconds % 60);
  AppendMicros(out, micros, digits);
  out += "+00";
}

void AppendDecimalClock(std::string& out, std::uint64_t digits) {
  AppendClock(out, digits / 10000, digits / 100 % 100, digits % 100);
}

}  // namespace

void AppendPackedDecimal(std::string& out, ByteReader& in, unsigned precision, unsigned scale) {
  constexpr std::array<std::size_t, 10> kBytes{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
  Require(precision > 0 && scale <= precision, "a bad decimal");
  // The first bit is set for a positive number, and a negative one has all bits inverted.
  const bool negative = (ByteReader(in).Read<std::uint8_t>() & 0x80U) == 0;
  bool first = true;
  const auto append_group = [&](unsigned digits) {
    const std::size_t bits = 8 * kBytes.at(digits);
    std::uint64_t group = ReadBig(in, bits / 8);
    if (std::exchange(first, false)) group ^= 1ULL << (bits - 1);
    if (negative) group ^= (1ULL << bits) - 1;
    Require(group < kPowers.at(digits), "a bad decimal");
    AppendNumber(out, group, digits);
  };
  if (negative) out += '-';
  const std::size_t start = out.size();
  out += '0';
  const unsigned whole = precision - scale;
  if (whole % kGroupDigits != 0) append_group(whole % kGroupDigits);
  for (unsigned i = 0; i < whole / kGroupDigits; ++i) append_group(kGroupDigits);
  out.erase(start, std::min(out.find_first_not_of('0', start), out.size() - 1) - start);
  if (scale > 0) out += '.';
  for (unsigned i = 0; i < scale / kGroupDigits; ++i) append_group(kGroupDigits);
  if (scale % kGroupDigits != 0) append_group(scale % kGroupDigits);
}

void AppendTemporal(std::string& out, ByteReader& in, std::uint8_t type, unsigned digits) {
  Require(digits <= kMicroDigits, "a time with too many digits");
  if (type == code::kDate) {
    const std::uint64_t date = ReadLittle(in, 3);
    AppendDay(out, date >> 9U, date >> 5U & 15U, date & 31U);
  } else if (type == code::kTime) {
    AppendPackedTime(out, ReadTime(in, digits), digits);
  } else if (type == code::kDatetime) {
    const std::uint64_t whole = ReadBig(in, 5) & ((1ULL << 39U) - 1);
    const std::uint64_t micros = ReadMicros(in, digits);
    AppendPackedDatetime(out, static_cast<std::int64_t>(whole << kMicroBits | micros), digits);
  } else if (type == code::kTimestamp) {
    const std::uint64_t seconds = ReadBig(in, 4);
    AppendInstant(out, seconds, ReadMicros(in, digits), digits);
  } else if (type == code::kOldTimestamp) {
    AppendInstant(out, ReadLittle(in, 4), 0, 0);
  } else if (type == code::kOldTime) {
    const std::int64_t time = ReadSigned(in, 3);
    AppendDecimalClock(out += time < 0 ? "-" : "", std::abs(time));
  } else {
    const std::uint64_t both = ReadLittle(in, 8);
    const std::uint64_t date = both / 1'000'000;
    AppendDay(out, date / 10000, date / 100 % 100, date % 100);
    AppendDecimalClock(out += ' ', both % 1'000'000);
  }
}

void AppendPackedTime(std::string& out, std::int64_t packed, unsigned digits) {
  auto size = static_cast<std::uint64_t>(packed);
  if (packed < 0) {
    out += '-';
    size = 0 - size;
  }
  const std::uint64_t clock = size >> kMicroBits;
  AppendClock(out, clock >> 12U & 1023U, clock >> 6U & 63U, clock & 63U);
  AppendMicros(out, size & ((1U << kMicroBits) - 1), digits);
}

void AppendPackedDate(std::string& out, std::int64_t packed) {
  const std::uint64_t date = static_cast<std::uint64_t>(packed) >> (kMicroBits + 17);
  AppendDay(out, (date >> 5U) / 13, (date >> 5U) % 13, date & 31U);
}

void AppendPackedDatetime(std::string& out, std::int64_t packed, unsigned digits) {
  AppendPackedDate(out, packed);
  AppendPackedTime(out += ' ', packed & ((std::int64_t{1} << (kMicroBits + 17)) - 1), digits);
}

}  // namespace vastcdc::mysql
