#pragma once

#include <cstdint>
#include <string>

#include "worker/import/settings.h"

namespace vastcdc::import {

// A place in the binlog, as Canal names it. Each part may be missing, as empty or zero.
struct CanalPosition {
  std::string file;
  std::int64_t position = 0;
  std::int64_t milliseconds = 0;
  std::string gtid;
  std::string server;  // Whose binlog it is. After a switch to its standby, not master.address.
};

// For two places that have a file of the same binlog.
[[nodiscard]] bool IsEarlierInBinlog(const CanalPosition& a, const CanalPosition& b);

// Whether it is a meta.dat, or a cursor that was saved from ZooKeeper.
[[nodiscard]] bool IsCursorFile(const CanalFile& file);

// The beginning of the last event that the slowest client has acknowledged: a commit, DDL, or the
// BEGIN of a transaction that was sent in part. Throws CanalFileUnusable.
[[nodiscard]] CanalPosition ReadCursor(const CanalFile& file);

}  // namespace vastcdc::import
