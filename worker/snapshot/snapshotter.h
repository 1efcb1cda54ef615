#pragma once

#include <list>
#include <memory>

#include "common/spec/pipeline.h"
#include "worker/snapshot/reader_budget.h"
#include "worker/snapshot/resync_window.h"

namespace vastcdc::snapshot {

// Carries out one subscription's snapshots, beside the stream. It gives ranges of keys to
// readers, one window each. It runs on the dispatcher's thread, and never waits for the source.
class Snapshotter {
 public:
  struct Parts {
    const Source& source;
    ExecutorFactory new_executor;
    Comparer comparer;
    Limits limits;
    ReaderBudget& readers;
  };

  // The writer, the source and the budget must outlive it.
  Snapshotter(const Pipeline& pipeline, ChunkWriter& writer, Parts parts);

  // After the progress has taken in a poll of the catalog.
  void Follow(std::shared_ptr<const CapturedTables> captured, Instant now);
  // After any other edit of the tracked tables.
  void TakeRestarted(Instant now);
  // For each new transaction of the stream. Returns the tables whose copies must start over, since
  // a row may have moved out of the ranges that are left.
  [[nodiscard]] std::set<TableId> Observe(const Batch& batch);
  // Before each call of Advance, until there is none: a view that the stream has reached, with the
  // tables that are still to be sent from it. Former tables are left out.
  [[nodiscard]] std::optional<Window::View> TakeReachedView(const Offset* upcoming);
  // Before each batch, and when there is none. True if it has sent something.
  bool Advance(Turn turn);
  // Lets go of the source.
  void Stop();

  // As in Window.
  [[nodiscard]] bool Holds(const Offset& upcoming) const;
  // Whether the first windows that can begin have begun.
  [[nodiscard]] bool started() const;
  // Whether Advance should be called again soon.
  [[nodiscard]] bool busy() const;
  // Whether it has nothing to do, and holds nothing.
  [[nodiscard]] bool idle() const { return context_.barrier.tables().empty() && lanes_.empty(); }
  // Whether a restart would throw away a read that cannot resume.
  [[nodiscard]] bool in_long_read() const;
  // Whether nothing is left but new tables that cannot be read.
  [[nodiscard]] bool settled() const;
  [[nodiscard]] std::optional<CopyReport> Report(Instant now) const {
    return context_.meter.Read(now);
  }
  [[nodiscard]] std::vector<std::string> Warnings(Instant now) const;
  // Why the table's snapshot cannot be made, if that will not pass by itself.
  [[nodiscard]] const std::string* ObstacleOf(TableId table) const;

 private:
  struct Lane {
    explicit Lane(const Parts& parts)
        : budget(parts.readers), reader(parts.source, parts.new_executor) {}
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;
    ~Lane() { budget.GiveBack(); }

    ReaderBudget& budget;

    Reader reader;
    std::unique_ptr<Window> window;
  };
  struct Blocked {
    Instant since;
    Instant retry_at;  // Not set while it waits for a writer.
    std::string warning;
    bool lasting = false;
  };

  // For a change of the snapshots that no window has made.
  void Refresh(Instant now);
  void Schedule(Instant now);
  Lane* FindIdleLane();
  void YieldIdleLanes();
  [[nodiscard]] std::vector<Task> UnclaimedTasks(Instant now) const;
  [[nodiscard]] std::vector<Task> Choose(Instant now) const;
  // Takes out the tasks that must wait for the deletes of a former table of the same name.
  void OrderByFormerTables(std::vector<Task>& tasks) const;
  [[nodiscard]] const TableName& NameOf(TableId table) const;
  void NoteWriters(Instant now);
  void NoteView(const Window::View& view, Instant now);
  void Drop(TableId table);

  const Pipeline& pipeline_;
  const std::size_t parallelism_;
  const Parts parts_;
  WindowContext context_;
  std::shared_ptr<const CapturedTables> captured_;
  std::map<TableId, Blocked> blocked_;
  std::list<Lane> lanes_;
  Instant survey_at_;
  bool scheduled_ = false;
  bool awaits_reader_ = false;
};

}  // namespace vastcdc::snapshot
