#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"
#include "common/state/checkpoint.h"
#include "common/state/user_type.h"

namespace vastcdc::postgres {

// Keeps each table's primary key, and the types of its columns, for as long as changes made under
// them can still arrive. The stream names neither the key of a FULL table nor an enum's labels, and
// the catalog forgets them on ALTER and DROP. Thread-safe.
class KeyMemory {
 public:
  // `today` was read before the log reached `read_by`. These two return what to store next.
  TableKeys Update(const Checkpoint& stored, const TableKeys& today, Lsn read_by);
  UserTypes UpdateTypes(const UserTypes& stored, const std::optional<Progress>& progress,
                        const UserTypes& today, Lsn read_by);

  [[nodiscard]] std::optional<std::vector<std::string>> Find(db::Oid table) const;
  // The oldest first.
  [[nodiscard]] std::vector<UserType> FindType(db::Oid type) const;

 private:
  template <typename Facts>
  struct Remembered {
    Facts facts;
    std::optional<Facts> successor;
    Lsn successor_from;

    const Facts& Update(const Facts& stored, const std::optional<Progress>& progress,
                        const Facts& today, Lsn read_by);
  };

  mutable std::mutex mutex_;
  Remembered<TableKeys> keys_;
  Remembered<UserTypes> types_;
};

}  // namespace vastcdc::postgres
