#include "worker/pipeline/progress_writer.h"

#include <algorithm>

namespace vastcdc {

ProgressWriter::ProgressWriter(Progress progress, Sink& sink, ChangeStream& stream,
                               Committer& committer, StatusTracker& tracker)
    : progress_(std::move(progress)),
      sink_(sink),
      stream_(stream),
      committer_(committer),
      tracker_(tracker),
      notes_commits_(std::ranges::none_of(committer.tables()->tables, [](const auto& entry) {
        return entry.second.misses_changes;
      })) {
  if (!notes_commits_ || !stream.Repeats(progress_)) progress_.last_commit.reset();
  delivered_commit_ = progress_.last_commit;
  tracker_.SetOldestUndelivered(std::nullopt);
}

void ProgressWriter::Write(Batch batch, std::span<const Recipient> recipients) {
  std::uint64_t next_ordinal = 0;
  if (!batch.empty()) {
    if (!undelivered_) tracker_.SetOldestUndelivered(batch.info->committed_at);
    undelivered_ = batch.end;
    if (progress_.last_commit) batch.info->previous_commit = progress_.last_commit->end.sequence;
    next_ordinal =
        sink_.Write(batch, {progress_.generation, batch.end.sequence, 0}, recipients).next_ordinal;
    tracker_.CountTransaction();
  }
  if (batch.info && notes_commits_) {
    progress_.last_commit = {batch.end, batch.info->xid, batch.info->committed_at};
  }
  progress_.offset = std::move(batch.end);
  progress_.ordinal_limit = next_ordinal;
}

std::uint64_t ProgressWriter::Append(Batch batch, std::span<const Recipient> recipients) {
  batch.end = progress_.offset;
  const Sink::Written written = sink_.Write(
      batch, {progress_.generation, batch.end.sequence, progress_.ordinal_limit}, recipients);
  progress_.ordinal_limit = written.next_ordinal;
  return written.dead_letters;
}

Position ProgressWriter::Flush() {
  Mark();
  Poll(Sink::Wait::kFlush);
  return {progress_.generation, progress_.offset.sequence, progress_.ordinal_limit};
}

void ProgressWriter::Save() {
  Flush();
  committer_.Save();
}

void ProgressWriter::TrySave() {
  Flush();
  committer_.TrySave();
}

void ProgressWriter::Poll(Sink::Wait wait) {
  if (const std::optional<Progress> durable = sink_.Durable(wait)) {
    committer_.Offer(*durable);
    if (undelivered_ && durable->offset >= *undelivered_) {
      undelivered_.reset();
      tracker_.SetOldestUndelivered(std::nullopt);
    } else if (undelivered_ && durable->last_commit != delivered_commit_) {
      // The next commit is no older than this one.
      tracker_.SetOldestUndelivered(durable->last_commit->time);
    }
    delivered_commit_ = durable->last_commit;
  }
  // An offset without records reaches the sink's destination only now and then.
  if (!undelivered_) tracker_.NoteDelivered(progress_.offset);
}

void ProgressWriter::MoveTo(const Offset& offset) {
  // Nothing has committed in between, so staying behind does no harm.
  if (offset <= progress_.offset || stream_.start().seeks) return;
  progress_.offset = offset;
  progress_.ordinal_limit = 0;
}

}  // namespace vastcdc
