#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/db/catalog.h"
#include "common/spec/checkpoint.h"

namespace vastcdc::postgres {

// Keeps each table's primary key for as long as changes made under it can still arrive. The
// stream does not name the key of a FULL table, and the catalog forgets it on DROP. Thread-safe.
class KeyMemory {
 public:
  // `today` was read before the log reached `read_by`. Returns the keys to store next.
  TableKeys Update(const Checkpoint& stored, const TableKeys& today, Lsn read_by);
  [[nodiscard]] std::optional<std::vector<std::string>> Find(db::Oid table) const;

 private:
  struct Successor {
    Lsn from;
    TableKeys keys;
  };

  mutable std::mutex mutex_;
  TableKeys keys_;
  std::optional<Successor> successor_;
};

}  // namespace vastcdc::postgres
