#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "worker/source/mysql/decoding/events.h"

// The binlog's bytes, made by hand.
namespace vastcdc::mysql {

inline constexpr std::uint32_t kTestServerId = 7;
inline constexpr std::uint32_t kTestTime = 1'700'000'000;
inline constexpr std::size_t kTestHeaderBytes = 19;
inline constexpr const char* kTestUuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

std::string Little(std::uint64_t value, std::size_t size);
std::string Big(std::uint64_t value, std::size_t size);
// It leaves out spaces.
std::string Unhex(std::string hex);
// After one byte with its size.
std::string Counted(std::string_view bytes);

// With its header, and without a checksum.
std::string EventBytes(EventType type, std::string_view body, std::uint64_t end = 0,
                       std::uint16_t flags = 0);
std::string FormatBody(bool has_checksums);
std::string GtidBody(std::uint64_t number);
// Of a session whose database is shop.
std::string QueryBody(std::string_view sql, std::uint16_t collation = 45);
std::string TableMapBody(std::string_view table, std::string_view types,
                         std::string_view details = "", std::string_view metadata = "");
// For the table of the last map, with at most eight columns.
std::string RowsBody(std::size_t columns, std::string_view rows, std::uint8_t present = 0xFF);

// Gives `parse` each shorter copy of the bytes, and copies with one byte changed. It may throw
// BadMessage and nothing else. Each copy has a block of its own, for ASan to guard.
void ExpectDamageIsSurvived(std::string_view bytes,
                            const std::function<void(std::string_view)>& parse);

}  // namespace vastcdc::mysql
