#include "worker/source/postgres/decoding/frames.h"

#include <limits>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace vastcdc::postgres {
namespace {

constexpr std::size_t kPostgresKeepaliveBytes = 18;
constexpr std::size_t kGaussKeepaliveBytes = 33;
constexpr std::chrono::microseconds kServerEpoch = std::chrono::seconds(946'684'800);
constexpr auto kLittle = std::endian::little;

Keepalive ReadPostgresKeepalive(ByteReader& reader) {
  const Lsn position(reader.Read<std::uint64_t>());
  reader.Take(8);  // The time.
  return {position, reader.ReadChar() != 0, Dialect::kPostgres};
}

Keepalive ReadGaussKeepalive(ByteReader& reader) {
  const Lsn position(reader.Read<std::uint64_t, kLittle>());
  reader.Take(16);  // The server's mode and state, and the time.
  return {position, reader.ReadChar() != 0, Dialect::kGauss};
}

}  // namespace

Frame ParseFrame(std::string_view bytes) {
  ByteReader reader(bytes, "a replication frame");
  const char type = reader.ReadChar();
  if (type == 'w') {
    const Lsn lsn(reader.Read<std::uint64_t>());
    reader.Take(16);  // The same LSN, and the time.
    return DataFrame{lsn, reader.TakeRest()};
  }
  if (type == 'k' && bytes.size() == kPostgresKeepaliveBytes) return ReadPostgresKeepalive(reader);
  if (type == 'k' && bytes.size() >= kGaussKeepaliveBytes) return ReadGaussKeepalive(reader);
  throw Error(kBadMessage, "a replication frame of type {:#04x} and {} bytes is unknown",
              static_cast<std::uint8_t>(type), bytes.size());
}

std::string WriteStatus(Dialect dialect, const StatusUpdate& status, WallTime now) {
  const auto time = static_cast<std::uint64_t>((now.time_since_epoch() - kServerEpoch).count());
  const char reply = status.reply_requested ? 1 : 0;
  std::string frame = "r";
  if (dialect == Dialect::kPostgres) {
    for (const Lsn lsn : {status.received, status.flushed, status.flushed}) {
      AppendInteger(frame, lsn.offset());
    }
    AppendInteger(frame, time);
    return frame + reply;
  }
  for (const Lsn lsn :
       {status.received, status.received, status.flushed, status.flushed, status.flushed}) {
    AppendInteger<std::uint64_t, kLittle>(frame, lsn.offset());
  }
  frame.append(8, '\0');  // Our mode and state, which the server only displays.
  AppendInteger<std::uint64_t, kLittle>(frame, time);
  frame += reply;
  frame.append(7, '\0');  // Padding and flags.
  return frame;
}

WallTime FromServerTime(std::uint64_t micros) {
  const auto since_2000 = static_cast<std::int64_t>(micros);
  if (since_2000 > std::numeric_limits<std::int64_t>::max() - kServerEpoch.count()) {
    throw Error(kBadMessage, "a commit's time is out of range");
  }
  return WallTime(kServerEpoch + std::chrono::microseconds(since_2000));
}

}  // namespace vastcdc::postgres
