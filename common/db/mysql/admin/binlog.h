#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/db/mysql/client/server.h"
#include "common/state/progress.h"

// What the server says of its binlog.
namespace vastcdc::mysql {

struct FilePosition {
  std::string file;
  std::uint64_t position = 0;

  [[nodiscard]] std::string ToString() const { return fmt::format("{}:{}", file, position); }
  friend bool operator==(const FilePosition&, const FilePosition&) = default;
};

struct BinlogStatus {
  FilePosition end;
  std::string only_databases;  // This and the next: lists with commas.
  std::string ignored_databases;
  std::string executed_gtids;  // MySQL's. It can lack the last transactions before `end`.
};

[[nodiscard]] BinlogStatus ReadBinlogStatus(Connection& session, const Server& server);
// Each with its size, the oldest first.
[[nodiscard]] std::vector<FilePosition> ListBinlogFiles(Connection& session);
// Nothing if the server keeps its files for ever.
[[nodiscard]] std::optional<std::chrono::seconds> ReadRetention(Connection& session,
                                                                const Server& server);

// A failover keeps it. Offsets tell which server they are of.
[[nodiscard]] SourceIdentity IdentityOf(const SourceSpec& source);

// A named lock, which the session of the worker that streams holds.
[[nodiscard]] bool IsLocked(Connection& session, const SourceSpec& source);
// Throws SlotBusy.
void Lock(Connection& session, const SourceSpec& source);
[[nodiscard]] Error LockedError();

}  // namespace vastcdc::mysql
