#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "worker/snapshot/overlay.h"
#include "worker/source/source.h"

namespace vastcdc::snapshot {

// Once the stream has reached the view's end: the exact contents of some tables at that position.
struct Cut {
  std::unique_ptr<ReadView> view;
  std::map<TableId, Overlay> overlays;
  Instant idle_until;  // A view that is left unread for longer is closed.

  void Extend();
  // True if the view is closed, as it now is if it was in someone's way or left unread.
  bool YieldLocks();
};

// Makes cuts of a running stream. A commit can be streamed before it is visible, so a view is
// opened only once it would see all that has been streamed; what follows goes into the overlays.
class Cutter {
 public:
  // The reader must outlive it.
  explicit Cutter(SnapshotReader& reader) : reader_(reader) {}

  // The tables that are to be cut sooner or later.
  void Watch(std::set<TableId> tables);
  // For each new transaction of the stream.
  void Observe(const SourceEvent& event);

  // Those of the tables that can be cut now, with the stream at `position`. Nothing while the
  // stream is far behind.
  [[nodiscard]] std::optional<std::set<TableId>> Ready(Lsn position);
  // For ready tables. It may wait a few seconds, and then still make no cut.
  void Open(const std::set<TableId>& tables, const std::stop_token& stop);

  [[nodiscard]] Cut* cut() { return cut_ ? &*cut_ : nullptr; }
  void Drop() { cut_.reset(); }

 private:
  bool AwaitVisible(const std::set<TableId>& tables, const std::stop_token& stop);
  bool LayOver(const Transaction& transaction);

  SnapshotReader& reader_;
  std::set<TableId> watched_;
  std::optional<Lsn> goal_;  // To count as caught up.
  // The writers have been noted, and of each transaction since, the stamp is kept until it is seen.
  bool armed_ = false;
  std::vector<std::uint64_t> unseen_;
  std::optional<Cut> cut_;
};

}  // namespace vastcdc::snapshot
