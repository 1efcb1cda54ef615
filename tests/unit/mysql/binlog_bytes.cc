#include "tests/unit/mysql/binlog_bytes.h"

#include <algorithm>

#include "common/base/text.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::mysql {

std::string Little(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string Big(std::uint64_t value, std::size_t size) {
  std::string bytes = Little(value, size);
  std::ranges::reverse(bytes);
  return bytes;
}

std::string Unhex(std::string hex) {
  std::erase(hex, ' ');
  return FromHex(hex).value();
}

std::string Counted(std::string_view bytes) { return Little(bytes.size(), 1).append(bytes); }

std::string EventBytes(EventType type, std::string_view body, std::uint64_t end,
                       std::uint16_t flags) {
  return Little(kTestTime, 4) + static_cast<char>(type) + Little(kTestServerId, 4) +
         Little(kTestHeaderBytes + body.size(), 4) + Little(end, 4) + Little(flags, 2).append(body);
}

std::string FormatBody(bool has_checksums) {
  return Little(4, 57) + Little(has_checksums ? 1 : 0, 5);
}

std::string GtidBody(std::uint64_t number) {
  return Unhex("00 3e11fa4771ca11e19e33c80aa9429562") + Little(number, 8);
}

std::string QueryBody(std::string_view sql, std::uint16_t collation) {
  const std::string status = "\x04" + Little(collation, 4) + Little(45, 2);
  return Little(0, 8) + Little(4, 3) + Little(status.size(), 2) + status + "shop" +
         Little(0, 1).append(sql);
}

std::string TableMapBody(std::string_view table, std::string_view types, std::string_view details,
                         std::string_view metadata) {
  return Little(9, 8) + Counted("shop") + '\0' + Counted(table) + '\0' + Counted(types) +
         Counted(details) + Little(0, (types.size() + 7) / 8).append(metadata);
}

std::string RowsBody(std::size_t columns, std::string_view rows, std::uint8_t present) {
  return Little(9, 8) + Little(2, 2) + Little(columns, 1) + Little(present, 1).append(rows);
}

void ExpectDamageIsSurvived(std::string_view bytes,
                            const std::function<void(std::string_view)>& parse) {
  const auto reason_for = [&](const std::vector<char>& copy) {
    return ReasonOf([&] { parse({copy.data(), copy.size()}); });
  };
  ASSERT_EQ(reason_for({bytes.begin(), bytes.end()}), "no error");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::vector<std::vector<char>> copies{
        {bytes.begin(), std::next(bytes.begin(), static_cast<int>(at))}};
    for (const char byte : {'\0', '\xFF', static_cast<char>(bytes[at] + 1)}) {
      copies.emplace_back(bytes.begin(), bytes.end())[at] = byte;
    }
    for (const std::vector<char>& copy : copies) {
      const std::string reason = reason_for(copy);
      ASSERT_TRUE(reason == "no error" || reason == "BadMessage") << reason << " at " << at;
    }
  }
}

}  // namespace vastcdc::mysql
