#pragma once

#include <atomic>

#include "worker/snapshot/repair_finder.h"
#include "worker/snapshot/window.h"

namespace vastcdc::snapshot {

// What compares tables with topics. Any thread may call these.
struct Comparer {
  std::function<std::unique_ptr<RepairFinder>(const Subscription&, std::stop_token)> new_finder;
  std::function<std::unique_ptr<RowFormatter>(const Subscription&,
                                              std::shared_ptr<const TableSchema>)>
      new_formatter;
};

// Sends only what topics lack. Once the stream has passed the view's end, the overlays are sealed,
// and the reader compares the tables with the topics as of that position. The stream goes on, and
// its changes go into second overlays, which bring each repair up to date when it is sent. After a
// crash the comparison is made anew, and finds only what was not yet sent.
class ResyncWindow : public Window {
 public:
  // `comparer` must outlive the reader. If one task is of a FormerTable, all must be.
  ResyncWindow(WindowContext& context, Reader& reader, const std::vector<Task>& tasks, Instant now,
               const Comparer& comparer);
  ~ResyncWindow() override { stop_.request_stop(); }

 private:
  struct Table {
    std::unique_ptr<RowFormatter> formatter;
    std::shared_ptr<const TableSchema> formatted;  // As the repairs have it, keyed by identity.
    std::optional<Overlay> overlay;                // None once it has failed.
    std::uint64_t sent = 0;
    std::uint64_t dead_letters = 0;
  };
  using RowCounts = std::map<TableId, std::atomic<std::uint64_t>>;

  bool Work(const Turn& turn, bool reached) override;
  void Keep(const Change& change) override;
  void Compare(const Turn& turn, bool reached);
  void StartComparison();
  void SendRepairs(Instant now);
  void Finish();
  [[nodiscard]] Chunk EndOf(TableId id) const;

  const Comparer& comparer_;
  const bool of_former_tables_;
  std::stop_source stop_;
  std::map<TableId, Table> tables_;  // Empty until the overlays are sealed.
  std::size_t later_bytes_ = 0;
  std::shared_ptr<RowCounts> rows_read_ = std::make_shared<RowCounts>();
  Instant count_at_;
  std::future<std::unique_ptr<Repairs>> comparing_;
  std::unique_ptr<Repairs> repairs_;
  std::optional<Transaction::Cursor> cursor_;
  const Change* next_ = nullptr;
};

}  // namespace vastcdc::snapshot
