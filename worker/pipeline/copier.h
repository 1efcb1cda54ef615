#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "worker/pipeline/copy_meter.h"
#include "worker/pipeline/round.h"

namespace vastcdc {

// Fits the copies and resyncs that are owed between the stream's transactions, on its thread.
// Use it only once the replay is over. Its arguments must outlive it.
class Copier {
 public:
  // It provides `parts.on_rows` itself.
  Copier(RoundParts parts, Committer& committer, std::unique_ptr<SnapshotReader> reader);

  // Around the delivery of each new event.
  void BeforeEvent(const SourceEvent& event);
  void AfterEvent(const SourceEvent& event);
  // Between events, and when there are none.
  void Step();
  // While the thread waits for the sink, so that an open view is in nobody's way.
  void YieldLocks();
  void CloseView() { cutter_.Drop(); }

  // Whether Step should be called again soon.
  [[nodiscard]] bool busy() { return cutter_.cut() != nullptr; }
  // Whether nothing is owed but to new tables that cannot be read.
  [[nodiscard]] bool settled() const;

 private:
  bool HasNewNames(const std::shared_ptr<const TableSchema>& schema);
  void FollowTables();
  void TryToCut();
  [[nodiscard]] std::vector<TableId> Choose(const std::set<TableId>& ready) const;
  void NoteRefusal(TableId table, const Error& why);
  void NoteWriters(const std::set<TableId>& ready);
  void RunRound();
  void OnRows(const TableSchema& schema, std::uint64_t rows, bool finished);
  void PostWarnings();

  struct Hindrance {
    Instant since = Now();
    Instant retry_at;
    std::string warning;
    bool lasting = false;
  };

  RoundParts parts_;
  Committer& committer_;
  std::unique_ptr<SnapshotReader> reader_;
  snapshot::Cutter cutter_;
  std::map<TableId, std::shared_ptr<const TableSchema>> schemas_;  // As the stream last had them.
  CopyMeter meter_;
  std::shared_ptr<const CapturedTables> captured_;
  std::set<TableId> strangers_;  // In the stream, but dropped or unpublished since.
  std::set<TableId> watched_;
  std::map<TableId, Hindrance> hindered_;
  std::vector<TableId> chosen_;  // For the open cut, in order.
  Instant step_at_;
};

}  // namespace vastcdc
