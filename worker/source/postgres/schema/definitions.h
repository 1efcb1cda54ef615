#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/postgres/lsn.h"
#include "common/db/postgres/admin/catalog.h"
#include "worker/source/postgres/decoding/user_type.h"

namespace vastcdc::postgres {

// A map from the catalog. It keeps an entry that was altered or dropped for as long as changes that
// were made under it can still arrive.
template <typename Map>
struct Retained {
  Map current;  // What is stored.
  std::optional<Map> next;
  Lsn next_from;

  // `today` was read before the log reached `read_by`. No change up to `delivered` will come again.
  void Update(const Map& stored, const Map& today, Lsn read_by, std::optional<Lsn> delivered) {
    current = next && delivered >= next_from ? *std::exchange(next, std::nullopt) : stored;
    // These two add the new ones only.
    current.insert(today.begin(), today.end());
    if (next) next->insert(today.begin(), today.end());
    if (next || current == today) return;
    next = today;
    next_from = read_by;
  }
};

// The stream names neither the key of a table with REPLICA IDENTITY FULL nor an enum's labels, and
// the catalog forgets them on ALTER and DROP.
struct Definitions {
  Retained<db::TableKeys> keys;
  Retained<UserTypes> types;

  std::map<db::Oid, Lsn> keyless_from;  // For each table in `keys` that has lost its key.

  void NoteKeyless(const db::TableKeys& today, Lsn read_by) {
    for (const auto& [table, key] : today) {
      const bool dropped = key.empty() && !keys.current.at(table).empty();
      dropped ? void(keyless_from.emplace(table, read_by)) : void(keyless_from.erase(table));
    }
    std::erase_if(keyless_from, [&](const auto& one) { return !keys.current.contains(one.first); });
  }

  // For a change at `lsn`.
  [[nodiscard]] std::optional<std::vector<std::string>> FindKey(db::Oid table,
                                                                Lsn lsn = Lsn()) const {
    if (keyless_from.contains(table) && lsn >= keyless_from.at(table))
      return std::vector<std::string>();
    const auto found = keys.current.find(table);
    if (found == keys.current.end()) return std::nullopt;
    return found->second;
  }

  // The oldest first.
  [[nodiscard]] std::vector<UserType> FindType(db::Oid type) const {
    std::vector<UserType> versions;
    if (types.current.contains(type)) versions.push_back(types.current.at(type));
    if (types.next && types.next->contains(type)) versions.push_back(types.next->at(type));
    return versions;
  }
};

}  // namespace vastcdc::postgres
