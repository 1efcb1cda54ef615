#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/base/clock.h"
#include "common/state/offset.h"
#include "common/state/subscription_tables.h"
#include "common/state/tracked_tables.h"

namespace vastcdc {

// Offsets mean something only within one of these.
struct SourceIdentity {
  std::string engine;
  std::map<std::string, std::string> identity;  // The engine says what it takes.

  // For messages, such as "database shop, slot orders, systemId 7301".
  [[nodiscard]] std::string Describe() const;
  friend bool operator==(const SourceIdentity&, const SourceIdentity&) = default;
};

struct Commit {
  Offset end;
  std::uint64_t xid = 0;
  WallTime time;

  friend bool operator==(const Commit&, const Commit&) = default;
};

// How far a stream has been delivered.
struct Progress {
  SourceIdentity source;
  std::uint32_t timeline = 0;
  std::string owner;  // The resource's uid, which tells a re-created pipeline from its namesake.
  std::uint32_t generation = 0;
  Offset offset;                    // Everything that committed up to here is delivered.
  std::uint64_t ordinal_limit = 0;  // The records at `offset` have lower ordinals.
  // The last one with changes. If the server sends it again, it must be the same.
  std::optional<Commit> last_commit;
  Horizon horizon = 0;
  std::string request_id;                    // The last request that was carried out.
  SharedTables tables;                       // Of the top level. None if they have been lost.
  Shared<SubscriptionTables> subscriptions;  // None until the manifest lists one.

  // It rises with each edit of any subscription's tables.
  [[nodiscard]] std::uint64_t revision() const {
    return (tables ? tables->revision : 0) + (subscriptions ? subscriptions->revision : 0);
  }
  // None for a subscription that has not been taken in.
  [[nodiscard]] SharedTables TablesOf(const std::string& subscription) const;
  // Null `revised` tables remove a subscription that the manifest has listed.
  void SetTables(const std::string& subscription, SharedTables revised);

  friend bool operator==(const Progress&, const Progress&) = default;
};

}  // namespace vastcdc
