#include "worker/pipeline/dispatcher.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/pipeline/divergence.h"
#include "worker/schema/storage.h"
#include "worker/snapshot/schedule.h"

namespace vastcdc {
namespace {

constexpr Duration kIdleWait = 100ms;
constexpr Duration kBusyWait = 5ms;
constexpr Duration kUpkeepPeriod = 100ms;
// Streamed changes go first, but a stream that never pauses must not starve the snapshots.
constexpr Duration kLongestChunkWait = 100ms;

}  // namespace

Dispatcher::Dispatcher(WorkerContext& context, Progress progress, const Subscription& subscription,
                       ChangeStream& stream, Sink& sink, Committer& committer,
                       snapshot::Snapshotter::Parts snapshots)
    : pipeline_(context.pipeline),
      stream_(stream),
      sink_(sink),
      committer_(committer),
      tracker_(context.tracker),
      writer_(pipeline_, std::move(progress), subscription, sink, stream, committer,
              context.tracker),
      replay_(writer_.progress(), stream.start()),
      follower_(context.pipeline, context.tracker),
      schemas_(pipeline_),
      snapshotter_(context.pipeline, writer_, std::move(snapshots)) {}

bool Dispatcher::Step(Instant now) {
  // A stream that seeks can show DDL at once, which needs a poll to be compared with.
  if (!follower_.captured() && replay_.over()) FollowTables(now);
  if (!batch_) Receive();
  bool held = false;
  if (replay_.over()) {
    const bool has_ddl = FollowLog(now);
    if (now >= upkeep_at_) {
      FollowTables(now);
      const TrackedTables& tracked = *progress().tables;
      Write(progress().offset,
            schema::BeginDeferred(tracked, pacer_.TakeDue(tracked.subscription(), now)), now);
    }
    FollowSchemas(now);
    // The stream's time begins when the chunks have gone, however long they took.
    if (sent_chunks_) chunks_due_at_ = now + kLongestChunkWait;
    const auto is_held = [&] { return batch_ && snapshotter_.Holds(batch_->end); };
    snapshot::Turn turn{.now = now,
                        .may_send = !stream_.HasInput() || is_held() || now >= chunks_due_at_};
    if (batch_) turn.upcoming = &batch_->end;
    sent_chunks_ = snapshotter_.Advance(turn);
    held = is_held();
    if (batch_ && !held) Deliver(now);
    if (has_ddl) FollowSchemas(now);  // The next DDL could hide it.
    if (sent_chunks_ || now >= upkeep_at_) Report(now);
  }
  writer_.Poll(held || (idle() && !sent_chunks_) ? Sink::Wait::kIdle : Sink::Wait::kNo);
  return !held || sent_chunks_;
}

void Dispatcher::Flush() {
  snapshotter_.Stop();
  // An offset that the stream has not reached again must not be acknowledged.
  if (replay_.over()) writer_.Mark();
  writer_.Poll(Sink::Wait::kFlush);
}

void Dispatcher::Receive() {
  const bool starting = replay_.over() && upkeep_at_ == Instant();
  const Duration wait = sink_.busy() || snapshotter_.busy() ? kBusyWait : kIdleWait;
  batch_ = stream_.Next(sent_chunks_ || starting ? 0ms : wait);
  if (!batch_ || replay_.IsNew(*batch_)) return;
  batch_.reset();
  if (replay_.over()) writer_.Mark();
}

void Dispatcher::Deliver(Instant now) {
  const Batch batch = *std::exchange(batch_, std::nullopt);
  if (!batch.empty()) {
    for (const auto& schema : batch.changes->schemas()) {
      if (schemas_.NeedsPoll(schema, batch.end, Present())) PollNow(now);
      if (!follower_.NeedsPoll(schema, *progress().tables)) continue;
      // Whether its changes are sent or left to a copy must be settled before the first.
      PollNow(now);
      follower_.NotePolled(schema, writer_.subscription());
    }
  }
  if (batch.info) {
    const CapturedTables& poll = *follower_.captured();
    Write(progress().offset, schema::FollowTraces(pipeline_, poll, batch, progress()), now);
  }
  for (const TableId table : snapshotter_.Observe(batch)) {
    log::Warn("a copy starts over, since a row changed its key and came without its large values");
    writer_.EditTables([&](TrackedTables& tracked) {
      TableSnapshot& snapshot = tracked.subscription().snapshots.at(table);
      snapshot = snapshot::StartedOver(snapshot);
    });
  }
  std::optional<schema::Outcome> ddl;
  if (!batch.empty()) ddl = schemas_.Compare(batch, Present());
  ddl ? writer_.Write(batch, *std::move(ddl)) : writer_.Write(batch);
  writer_.Mark();
  snapshotter_.TakeRestarted(now);
}

void Dispatcher::FollowTables(Instant now) {
  const std::shared_ptr<const CapturedTables> captured = committer_.tables();
  if (captured == follower_.captured()) return;
  const auto follow = [&](TrackedTables& tracked) {
    follower_.Follow(captured, tracked, progress());
  };
  if (writer_.EditTables(follow)) writer_.Mark();
  snapshotter_.Follow(captured, now);
  Write(progress().offset,
        schema::FollowStorage(pipeline_, writer_.subscription(), *captured, progress()), now);
  schemas_.NotePoll(captured);
  if (captured->read_by > progress().offset) stream_.RequestOffset();
}

// The repairs go first: once the poll is stored, a restart does not look at that DDL again.
bool Dispatcher::FollowLog(Instant now) {
  const std::optional<LoggedRepairs> repairs = stream_.TakeRepairs();
  if (!repairs) return false;
  const CapturedTables& poll = *follower_.captured();
  Write(progress().offset, schema::FollowLog(pipeline_, poll, *repairs, progress()), now);
  PollNow(now);
  return true;
}

void Dispatcher::PollNow(Instant now) {
  committer_.PollTables();
  FollowTables(now);
}

void Dispatcher::FollowSchemas(Instant now) {
  const Offset* upcoming = batch_ ? &batch_->end : nullptr;
  while (const auto poll = schemas_.TakeReached(progress().offset, upcoming)) {
    Write(poll->read_by, schemas_.Compare(*poll, Present()), now);
    // All that committed before it has been written, also if the offset does not say so yet.
    writer_.SetHorizon(poll->horizon);
  }
  while (const auto view = snapshotter_.TakeReachedView(upcoming)) {
    const auto needs_poll = [&](const auto& table) {
      return schemas_.NeedsPoll(table.second, view->end, Present());
    };
    if (std::ranges::any_of(view->tables, needs_poll)) PollNow(now);
    Write(view->end, schemas_.Compare(view->tables, view->end, Present()), now);
  }
}

void Dispatcher::Write(const Offset& offset, std::optional<schema::Outcome> ddl, Instant now) {
  if (!ddl) return;
  writer_.Write(offset, *std::move(ddl));
  snapshotter_.TakeRestarted(now);
}

SchemaFollower::Now Dispatcher::Present() const {
  return {progress(), writer_.subscription(), *follower_.captured()};
}

void Dispatcher::Report(Instant now) {
  tracker_.SetCopyReport(snapshotter_.Report(now));
  if (now < upkeep_at_) return;
  upkeep_at_ = now + kUpkeepPeriod;
  std::vector<std::string> warnings = follower_.Warnings(*progress().tables);
  for (std::string& warning : snapshotter_.Warnings(now)) warnings.push_back(std::move(warning));
  tracker_.SetCopyWarnings(warnings);
  DivergenceReport found = FindDivergence(*progress().tables, *follower_.captured(), snapshotter_);
  // Until the stream has reached the first poll, DDL may have gone unseen.
  if (schemas_.has_compared() || !found.first.empty()) tracker_.SetDivergence(std::move(found));
}

}  // namespace vastcdc
