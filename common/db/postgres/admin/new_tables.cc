#include "common/db/postgres/admin/new_tables.h"

#include <algorithm>
#include <utility>

namespace vastcdc::db {
namespace {

// Each drop waits some tenths of a second at most, so fewer than these cost a job little.
constexpr std::size_t kDropsOfAJob = 3;
constexpr Duration kRecentDrop = 10s;
// By then the copy of a table that was new has long been made.
constexpr Duration kLongestShortLife = 60s;

}  // namespace

std::set<Oid> NewTables::Poll(const std::vector<TableFacts>& tables, Instant now) {
  std::map<Oid, std::optional<Instant>> gone = std::exchange(first_seen_, {});
  for (const TableFacts& table : tables) {
    if (auto known = gone.extract(table.oid)) {
      first_seen_.insert(std::move(known));
    } else {
      first_seen_[table.oid] = last_poll_ ? std::optional(now) : std::nullopt;
    }
  }
  for (const auto& [oid, since] : gone) {
    if (since && *last_poll_ - *since <= kLongestShortLife) {
      recent_drops_.push_back({now, *last_poll_ - *since});
    }
  }
  std::erase_if(recent_drops_, [&](const Drop& drop) { return now - drop.noticed > kRecentDrop; });
  last_poll_ = now;

  const Instant::duration delay = Delay();
  std::set<Oid> young;
  for (const auto& [oid, since] : first_seen_) {
    if (since && now - *since < delay) young.insert(oid);
  }
  return young;
}

Instant::duration NewTables::Delay() const {
  if (recent_drops_.size() < kDropsOfAJob) return kNewTableDelay;
  return kNewTableDelay + 2 * std::ranges::max(recent_drops_, {}, &Drop::age).age;
}

}  // namespace vastcdc::db
