#pragma once

#include <optional>
#include <string>

#include "common/db/mysql/admin/binlog.h"
#include "worker/source/mysql/decoding/gtid_set.h"

namespace vastcdc::mysql {

// A place between two transactions, with all that it takes to go on from there. Its text is an
// Offset's token, which is stored.
struct Place {
  // How to ask the same server for what follows.
  enum class Seek {
    kByPosition,
    kOnceByGtids,  // The set may lack the last transactions before the position.
    kByGtids,      // Transactions after the position may be in the set, as after a failover.
  };
  struct Earlier {
    FilePosition at;
    std::uint64_t sequence = 0;
  };

  FilePosition at;
  // These two tell the file from one of the same name, on another server or after a restore.
  std::uint32_t server_id = 0;
  std::uint32_t file_time = 0;
  std::optional<GtidSet> gtids;  // Nothing if a transaction had none, or the set is not known.
  Seek seek = Seek::kByPosition;
  std::optional<Earlier> prepared;  // Where the oldest XA transaction begins that is still open.

  // Throws CheckpointDamaged.
  [[nodiscard]] static Place Parse(std::string_view token);
  [[nodiscard]] std::string ToString() const;
  [[nodiscard]] bool has_gtids() const { return gtids && !gtids->empty(); }
};

}  // namespace vastcdc::mysql
