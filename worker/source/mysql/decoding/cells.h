#pragma once

#include <cstdint>
#include <string>

#include "common/base/bytes.h"

// The texts of the numbers and times in a row. Each reader throws BadMessage.
namespace vastcdc::mysql {

// The types of a table map. The old ones are of tables from before MySQL 5.6.
namespace code {
enum : std::uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDatetime = 12,
  kYear = 13,
  kVarchar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDatetime = 18,
  kTime = 19,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kString = 254,
  kGeometry = 255,
};
}  // namespace code

void AppendPackedDecimal(std::string& out, ByteReader& in, unsigned precision, unsigned scale);
// For any of the codes of dates and times. A timestamp is in UTC, and ends in +00.
void AppendTemporal(std::string& out, ByteReader& in, std::uint8_t type, unsigned digits);

// For the integers in which the server holds a time, and a date with a time.
void AppendPackedTime(std::string& out, std::int64_t packed, unsigned digits);
void AppendPackedDate(std::string& out, std::int64_t packed);
void AppendPackedDatetime(std::string& out, std::int64_t packed, unsigned digits);

}  // namespace vastcdc::mysql
