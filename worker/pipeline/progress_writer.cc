#include "worker/pipeline/progress_writer.h"

#include <algorithm>

namespace vastcdc {

ProgressWriter::ProgressWriter(const Pipeline& pipeline, Progress progress,
                               const Subscription& subscription, Sink& sink, ChangeStream& stream,
                               Committer& committer, StatusTracker& tracker)
    : pipeline_(pipeline),
      progress_(std::move(progress)),
      subscription_(subscription.With(progress_.tables)),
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

void ProgressWriter::Write(Batch batch) {
  std::uint64_t next_ordinal = 0;
  if (!batch.empty()) {
    if (!undelivered_) tracker_.SetOldestUndelivered(batch.info->committed_at);
    undelivered_ = batch.end;
    if (progress_.last_commit) batch.info->previous_commit = progress_.last_commit->end.sequence;
    const Subscription* subscription = &subscription_;
    next_ordinal =
        sink_.Write(batch, {progress_.generation, batch.end.sequence, 0}, {&subscription, 1})
            .next_ordinal;
    tracker_.CountTransaction();
  }
  if (batch.info && notes_commits_) {
    progress_.last_commit = {batch.end, batch.info->xid, batch.info->committed_at};
  }
  progress_.offset = std::move(batch.end);
  progress_.ordinal_limit = next_ordinal;
}

void ProgressWriter::Write(Batch batch, schema::Outcome ddl) {
  batch.schema_changes = ddl.changes;
  Write(std::move(batch));
  Adopt(std::move(ddl));
}

void ProgressWriter::Write(const Offset& offset, schema::Outcome ddl) {
  MoveTo(offset);
  const Subscription* subscription = &subscription_;
  progress_.ordinal_limit =
      sink_
          .Write({.end = progress_.offset, .schema_changes = ddl.changes},
                 {progress_.generation, progress_.offset.sequence, progress_.ordinal_limit},
                 {&subscription, 1})
          .next_ordinal;
  Adopt(std::move(ddl));
  Mark();
}

void ProgressWriter::Adopt(schema::Outcome ddl) {
  EditTables([&](TrackedTables& tracked) { tracked = std::move(ddl.tables); });
  restarted_.merge(ddl.restarted);
  tracker_.NoteColumnChanges(ddl.column_changes);
  const auto count = std::ranges::count_if(ddl.changes, [](const SchemaChange& change) {
    return change.kind != SchemaChange::Kind::kExisting;
  });
  tracker_.CountSchemaChanges(count);
  if (sink_.atomic() || count == 0) return;
  // After a crash, the DDL would be found again at another position, and come twice.
  FlushAt(progress_.offset);
  committer_.TrySave();
}

std::uint64_t ProgressWriter::Write(const Offset& offset, std::span<const snapshot::Chunk> chunks) {
  MoveTo(offset);
  if (!sink_.atomic()) StoreAsRunning(chunks);
  std::uint64_t dead_letters = 0;
  std::size_t unfinished = snapshots().size();
  for (const snapshot::Chunk& chunk : chunks) {
    if (!chunk.rest) --unfinished;
    if (!chunk.rows || chunk.rows->size() == 0) continue;
    const bool last = chunk.origin == Origin::kCopy && !chunk.rest;
    CopyMarks marks{chunk.first, last, false, last && unfinished == 0};
    if (!std::exchange(copying_, true) && chunk.first) {
      marks.first_of_all = std::ranges::none_of(
          snapshots(), [](const auto& entry) { return entry.second.rows > 0; });
    }
    const Subscription* subscription = &subscription_;
    const Repair* repair = progress_.tables->subscription().FindRepair(chunk.table);
    const std::string_view former_table =
        repair != nullptr && repair->former ? repair->former->boundary : std::string_view();
    try {
      const Sink::Written written = sink_.Write(
          {progress_.offset, std::nullopt, chunk.rows.get(), chunk.origin, marks, former_table},
          {progress_.generation, progress_.offset.sequence, progress_.ordinal_limit},
          {&subscription, 1});
      progress_.ordinal_limit = written.next_ordinal;
      dead_letters += written.dead_letters;
    } catch (const Error&) {
      // If the sink has only refused this chunk, the earlier ones can still be delivered.
      Complete({chunks.data(), &chunk});
      throw;
    }
  }
  Complete(chunks);
  Mark();
  return dead_letters;
}

Position ProgressWriter::FlushAt(const Offset& offset) {
  MoveTo(offset);
  Mark();
  Poll(Sink::Wait::kFlush);
  return {progress_.generation, progress_.offset.sequence, progress_.ordinal_limit};
}

bool ProgressWriter::EditTables(const std::function<void(TrackedTables&)>& edit) {
  TrackedTables edited = *progress_.tables;
  edit(edited);
  if (edited == *progress_.tables) return false;
  ++edited.revision;
  copying_ = copying_ && !edited.subscription().snapshots.empty();
  progress_.tables = SharedTables(std::move(edited));
  subscription_ = subscription_.With(progress_.tables);
  return true;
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

// If a crash forgot that a table's rows or changes were sent, their deletes would be dropped. An
// atomic sink needs no such care, since it commits them together with the progress.
void ProgressWriter::StoreAsRunning(std::span<const snapshot::Chunk> chunks) {
  const auto is_pending = [&](const auto& chunk) { return snapshots().at(chunk.table).pending(); };
  if (std::ranges::none_of(chunks, is_pending)) return;
  EditTables([&](TrackedTables& tracked) {
    for (const snapshot::Chunk& chunk : chunks) {
      tracked.subscription().snapshots.at(chunk.table).phase = TableSnapshot::Phase::kRunning;
    }
  });
  FlushAt(progress_.offset);
  committer_.Save();
}

void ProgressWriter::Complete(std::span<const snapshot::Chunk> chunks) {
  EditTables([&](TrackedTables& tracked) {
    auto& snapshots = tracked.subscription().snapshots;
    std::map<TableId, std::string> finished;
    for (const snapshot::Chunk& chunk : chunks) {
      if (!chunk.rest) {
        finished[chunk.table] = chunk.obstacle;
        continue;
      }
      if (snapshots.at(chunk.table).kind != chunk.rest->kind) restarted_.insert(chunk.table);
      snapshots.at(chunk.table) = *chunk.rest;
    }
    restarted_.merge(snapshot::FinishSnapshots(tracked, pipeline_, finished));
  });
}

}  // namespace vastcdc
