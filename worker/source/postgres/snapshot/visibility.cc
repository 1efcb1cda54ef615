#include "worker/source/postgres/snapshot/visibility.h"

#include "common/base/text.h"
#include "worker/source/postgres/decoding/xid.h"

namespace vastcdc::postgres {

Visibility SeenByXid(std::string_view snapshot) {
  const std::vector<std::string_view> parts = Split(snapshot, ':');
  if (parts.size() != 3) throw Error(kBadMessage, "the server gave the snapshot \"{}\"", snapshot);
  std::set<std::uint32_t> running;
  if (!parts[2].empty()) {
    for (const std::string_view xid : Split(parts[2], ',')) running.insert(LowBitsOf(xid));
  }
  return [next = LowBitsOf(parts[1]), running = std::move(running)](std::uint64_t xid) {
    return Precedes(xid, next) && !running.contains(static_cast<std::uint32_t>(xid));
  };
}

Visibility SeenByCsn(std::string_view csn) {
  return [next = LowBitsOf(csn, 16)](std::uint64_t commit_id) { return Precedes(commit_id, next); };
}

Visibility ReadVisibility(db::Database& database) {
  if (database.capabilities().has_csn) {
    const db::Rows rows = database.Query("SELECT * FROM pg_export_snapshot_and_csn()");
    return SeenByCsn(rows.at(0).at(1));
  }
  const std::string snapshot = database.QueryValue("SELECT txid_current_snapshot()");
  return database.capabilities().snapshots_omit_running ? Visibility() : SeenByXid(snapshot);
}

}  // namespace vastcdc::postgres
