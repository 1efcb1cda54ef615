#pragma once

#include <functional>
#include <optional>
#include <span>

#include "worker/pipeline/dispatcher.h"
#include "worker/snapshot/cutter.h"
#include "worker/snapshot/rate_limiter.h"
#include "worker/verify/topic_comparison.h"

namespace vastcdc {

// What a round works with.
struct RoundParts {
  WorkerContext& context;
  ChangeStream& stream;
  Dispatcher& dispatcher;
  Subscription& subscription;
  Format& format;
  SinkHooks hooks;
  // Gets a table's rows so far, and whether it is finished.
  std::function<void(const TableSchema&, std::uint64_t, bool)> on_rows;
};

// Sends what tables are owed from one cut, while the stream stands at its position.
class Round {
 public:
  Round(const RoundParts& parts, snapshot::Cut& cut);

  // As many of the tables as it has time for. What is left stays owed.
  void Copy(std::span<const TableId> tables);
  // All of the tables, or none if the view has to give way. Throws HistoryIncomplete.
  void Resync(std::span<const TableId> tables);

 private:
  void CopyInOrder(const std::shared_ptr<const TableSchema>& schema);
  void CopyWhole(const std::shared_ptr<const TableSchema>& schema);
  void SendRepairs(TopicComparison& comparison, const SinkHooks& hooks);
  std::unique_ptr<TableScan> Scan(TableId table, const std::string& bookmark, bool with_new_keys);
  std::size_t Read(TableScan& scan, const std::shared_ptr<const TableSchema>& schema,
                   std::size_t count);
  // Whether another row follows. It is kept for the next Read.
  bool ReadAhead(TableScan& scan, const std::shared_ptr<const TableSchema>& schema);
  [[nodiscard]] std::size_t NextCount(std::size_t count) const;

  void Begin(TableId table);
  void Send(Origin origin, const CopyMarks& marks, const std::function<void(CopyPlan&)>& edit);
  void Pace();
  [[nodiscard]] bool CanRead();
  [[nodiscard]] bool HasTime() const;

  const RoundParts& parts_;
  const Pipeline& pipeline_;
  Dispatcher& dispatcher_;
  snapshot::Cut& cut_;
  const Instant began_at_ = Now();
  Instant not_before_;  // The round does not end sooner.
  Transaction rows_;
  Transaction later_;  // A row that was read ahead, or repairs that wait for the others.
  std::optional<snapshot::RateLimiter> pacer_;
};

}  // namespace vastcdc
