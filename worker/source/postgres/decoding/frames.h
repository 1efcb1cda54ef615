#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "common/base/clock.h"
#include "common/base/postgres/lsn.h"

// The frames of a replication stream, which wrap the plugin's messages.
namespace vastcdc::postgres {

// openGauss and VastBase copy their keepalive and status structs to the wire, little-endian.
enum class Dialect { kPostgres, kGauss };

struct DataFrame {
  Lsn lsn;  // Of the message's own record, or zero. It goes back and forth, so it is no position.
  std::string_view message;
};

struct Keepalive {
  Lsn position;
  bool reply_requested = false;
  Dialect dialect = Dialect::kPostgres;
};

using Frame = std::variant<DataFrame, Keepalive>;

// Throws BadMessage.
[[nodiscard]] Frame ParseFrame(std::string_view bytes);

struct StatusUpdate {
  Lsn received;
  Lsn flushed;  // Moves the slot, with no check by the server. Zero leaves it alone.
  bool reply_requested = false;
};

[[nodiscard]] std::string WriteStatus(Dialect dialect, const StatusUpdate& status, WallTime now);

// From microseconds since 2000. Throws BadMessage for a time that cannot be represented.
[[nodiscard]] WallTime FromServerTime(std::uint64_t micros);

}  // namespace vastcdc::postgres
