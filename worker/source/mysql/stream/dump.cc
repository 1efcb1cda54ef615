#include "worker/source/mysql/stream/dump.h"

#include <algorithm>
#include <limits>

#include "common/base/text.h"
#include "common/db/mysql/causes.h"
#include "worker/source/causes.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::uint8_t kDumpCommand = 18;
constexpr std::uint8_t kDumpByGtidsCommand = 30;
constexpr std::uint32_t kFirstPosition = 4;
constexpr unsigned kCannotReadBinlog = 1236;
constexpr unsigned kSameServerId = 4052;  // MariaDB's.

// The server has one code for all that keeps it from sending its binlog.
Error Classified(const ServerError& error) {
  const std::string text = LowerAscii(error.detail());
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, std::bind_front(Contains, text));
  };
  if (error.code() == kSameServerId || says({"same server_"})) {
    return {kBinlogBusy, "another replica has connected with this server id"};
  }
  if (error.code() != kCannotReadBinlog) return error;
  if (says({"purged", "could not find", "could not open log", "not found"})) {
    return {db::kSlotLost, "the binlog has been purged: {}", error.detail()};
  }
  if (says({"diverged", "not in the master's binlog", "more gtids", "missing the gtid"})) {
    return {kSourceRewound, "{}", error.detail()};
  }
  return error;
}

}  // namespace

Dump::Dump(const Server& server, const Place& place, std::uint32_t server_id,
           const WaitContext& wait, Duration timeout)
    : session_(server.Connect(wait, timeout)) {
  // NONE says that we understand checksums, and spares the first event its own.
  session_->Query(
      "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',"
      " @master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000,"
      " @mariadb_slave_capability = 4");
  const bool by_gtids = place.seek != Place::Seek::kByPosition;
  if (by_gtids && server.is_mariadb()) {
    session_->Query(fmt::format("SET @slave_connect_state = '{}', @slave_gtid_strict_mode = 1",
                                place.gtids.value().ToString()));
  }
  const std::uint16_t flags = server_id == 0 ? 1 : 0;
  std::string command;
  if (by_gtids && !server.is_mariadb()) {
    const std::string set = place.gtids.value().Encode();
    AppendLittle(command, flags);
    AppendLittle(command, server_id);
    AppendLittle<std::uint32_t>(command, 0);
    AppendLittle<std::uint64_t>(command, kFirstPosition);
    AppendLittle(command, static_cast<std::uint32_t>(set.size()));
    session_->SendCommand(kDumpByGtidsCommand, command + set);
    return;
  }
  const FilePosition& from = place.prepared ? place.prepared->at : place.at;
  const bool fits = !by_gtids && from.position <= std::numeric_limits<std::uint32_t>::max();
  AppendLittle(command, fits ? static_cast<std::uint32_t>(from.position) : kFirstPosition);
  AppendLittle(command, flags);
  AppendLittle(command, server_id);
  session_->SendCommand(kDumpCommand, command + (by_gtids ? "" : from.file));
}

std::string_view Dump::NextBytes() try {
  const std::string_view packet = session_->ReadPacket();
  return packet.front() == '\0' ? packet.substr(1) : std::string_view();
} catch (const ServerError& error) {
  throw Classified(error);
}

std::optional<Event> Dump::Next() {
  const std::string_view bytes = NextBytes();
  if (bytes.empty()) return std::nullopt;
  return reader_.Read(bytes);
}

}  // namespace vastcdc::mysql
