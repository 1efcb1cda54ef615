#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "worker/snapshot/barrier.h"
#include "worker/snapshot/chunk.h"
#include "worker/snapshot/copy_meter.h"
#include "worker/snapshot/overlay.h"
#include "worker/snapshot/rate_limiter.h"

namespace vastcdc::snapshot {

// Tests lower these.
struct Limits {
  std::size_t chunk_rows = 8192;
  std::uint64_t least_range_rows = 100'000;
  std::size_t overlay_bytes = 64 << 20;  // Of one window.
};

// A range of a table for a window to read.
struct Task {
  TableId table = 0;
  KeyRange range;
  std::size_t parts = 1;  // For the whole table: into how many ranges to split it first.
};

// One call of the dispatcher.
struct Turn {
  Instant now;
  const Offset* upcoming = nullptr;  // The end of the next batch, if that has arrived.
  bool may_send = true;              // If not, streamed changes are waiting and go first.
};

// What the windows of a snapshotter share.
struct WindowContext {
  ChunkWriter& writer;
  const Limits limits;
  const SpoolLimits spool;
  RateLimiter limiter;
  Barrier barrier;
  CopyMeter meter;
  // For each table, how often in a row its overlay has failed before anything could be sent.
  std::map<TableId, int> failures;
  // Resyncs that nobody asked for, and that have failed for a lasting reason.
  std::map<TableId, Error> given_up;
  // Their shared window has failed, which any one of them can have caused.
  std::set<TableId> alone;
};

// One view of some tables, and the streamed changes that it does not see. It lives on the
// dispatcher's thread, and never waits for its reader.
class Window {
 public:
  struct View {
    TableSchemas tables;
    std::map<TableId, Error> refused;
    Offset end;
    Visibility visibility;
    std::uint64_t unsure_until = 0;
  };

  // The context and the reader must outlive it.
  Window(WindowContext& context, Reader& reader, const std::vector<Task>& tasks, Instant now);
  virtual ~Window();

  // For each new transaction of the stream.
  void Observe(const Batch& batch);
  // The view, on the turn on which it has opened.
  const View* TryToOpen(Instant now);
  // The view, once, when the stream has passed its end. Nothing is sent before this has returned
  // it, so that consumers can first be told of its schemas.
  const View* TakeReached(const Offset* upcoming);
  // True if it has sent something.
  bool Advance(const Turn& turn);
  // Gives the table up. Another window will go on from what was sent.
  void Drop(TableId table);

  [[nodiscard]] const std::map<TableId, KeyRange>& ranges() const { return ranges_; }
  [[nodiscard]] bool over() const { return ranges_.empty(); }
  // Whether it has ended in the middle of a read, after which the reader is of no use.
  [[nodiscard]] bool failed() const { return failed_; }
  // Whether it will begin to send before any batch past its view's end.
  [[nodiscard]] virtual bool started() const { return view_.has_value(); }
  // Whether the batch must wait, because a table changes too much to be read beside the stream.
  [[nodiscard]] bool Holds(const Offset& upcoming) const;

 protected:
  // For a turn while the view is open. `reached` says that the stream has passed the view's end.
  virtual bool Work(const Turn& turn, bool reached) = 0;
  // For a change that the view does not see.
  virtual void Keep(const Change& change);
  void Fail(TableId table);

  WindowContext& context_;
  Reader& reader_;
  std::map<TableId, KeyRange> ranges_;  // What it has yet to send.
  std::optional<View> view_;
  std::map<TableId, Overlay> overlays_;
  bool failed_ = false;

 private:
  void KeepUnseen(const Change& change, std::uint64_t commit_id);

  const Instant began_at_;
  Instant ask_at_;
  bool reached_ = false;
  std::shared_ptr<VisibilityWait> wait_;
  std::future<std::optional<View>> opening_;
  // Until the view tells which changes it sees, all are kept, each with its commit id.
  Transaction journal_;
  std::vector<std::uint64_t> commit_ids_;
  std::size_t bytes_ = 0;
};

}  // namespace vastcdc::snapshot
