#include "worker/pipeline/dispatcher.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/pipeline/subscriber_reports.h"
#include "worker/schema/storage.h"
#include "worker/subscription/narrow_tables.h"

namespace vastcdc {
namespace {

constexpr Duration kIdleWait = 100ms;
constexpr Duration kBusyWait = 5ms;
constexpr Duration kUpkeepPeriod = 100ms;
// Streamed changes go first, but a stream that never pauses must not starve the snapshots.
constexpr Duration kLongestChunkWait = 100ms;

snapshot::Turn TurnOf(const std::optional<Batch>& upcoming, Instant now, bool may_send) {
  snapshot::Turn turn{.now = now, .may_send = may_send};
  if (upcoming) turn.upcoming = &upcoming->end;
  return turn;
}

}  // namespace

Dispatcher::Dispatcher(WorkerContext& context, Progress progress, const Roster& roster,
                       ChangeStream& stream, Sink& sink, Committer& committer,
                       const snapshot::Snapshotter::Parts& snapshots)
    : context_(context),
      stream_(stream),
      sink_(sink),
      committer_(committer),
      writer_(std::move(progress), sink, stream, committer, context.tracker),
      replay_(writer_.progress(), stream.start()),
      snapshots_(senders_, writer_) {
  for (const ActiveSubscription& active : roster.active) {
    Subscriber& one =
        subscribers_.emplace_back(active.subscription, writer_, context.tracker, snapshots);
    if (!one.sends()) continue;
    senders_.push_back(&one);
    recipients_.push_back({&one.subscription()});
  }
}

bool Dispatcher::Step(Instant now) {
  // A stream that seeks can show DDL at once, which needs a poll to be compared with.
  if (!top().follower.captured() && replay_.over()) FollowTables(now);
  if (!batch_) Receive();
  bool held = false;
  if (replay_.over()) {
    const bool has_ddl = FollowLog(now);
    const bool upkeep_due = now >= upkeep_at_;
    if (upkeep_due) Upkeep(now);
    FollowSchemas(now);
    // The stream's time begins when the chunks have gone, however long they took.
    if (sent_chunks_) chunks_due_at_ = now + kLongestChunkWait;
    const auto is_held = [&] { return batch_ && snapshots_.Holds(batch_->end); };
    sent_chunks_ = snapshots_.Advance(
        TurnOf(batch_, now, !stream_.HasInput() || is_held() || now >= chunks_due_at_));
    held = is_held();
    if (batch_ && !held) Deliver(now);
    if (has_ddl) FollowSchemas(now);  // The next DDL could hide it.
    if (sent_chunks_ || upkeep_due) ReportCopies(senders_, context_.tracker, now);
    if (upkeep_due) ReportSubscribers(subscribers_, context_, now);
  }
  writer_.Poll(held || (idle() && !sent_chunks_) ? Sink::Wait::kIdle : Sink::Wait::kNo);
  return !held || sent_chunks_;
}

void Dispatcher::Flush() {
  for (Subscriber* one : senders_) one->snapshotter.Stop();
  // An offset that the stream has not reached again must not be acknowledged.
  if (replay_.over()) writer_.Mark();
  writer_.Poll(Sink::Wait::kFlush);
}

void Dispatcher::Receive() {
  const bool starting = replay_.over() && upkeep_at_ == Instant();
  const Duration wait = sink_.busy() || snapshots_.busy() ? kBusyWait : kIdleWait;
  batch_ = stream_.Next(sent_chunks_ || starting ? 0ms : wait);
  if (!batch_ || replay_.IsNew(*batch_)) return;
  batch_.reset();
  if (replay_.over()) writer_.Mark();
}

void Dispatcher::Deliver(Instant now) {
  const Batch batch = *std::exchange(batch_, std::nullopt);
  if (std::exchange(familiar_at_, progress().revision()) != progress().revision())
    familiar_.clear();
  const auto is_familiar = [&](const SchemaPtr& schema) { return familiar_.contains(schema); };
  const bool has_news =
      batch.info && (!batch.unselected.empty() || !batch.partitions.empty() ||
                     !batch.cascades.empty() || !batch.changes->truncated().empty() ||
                     !std::ranges::all_of(batch.changes->schemas(), is_familiar));
  if (has_news) {
    DeliverWithNews(batch, now);
  } else {
    snapshots_.Observe(batch, now);
    writer_.Write(batch, recipients_);
  }
  writer_.Mark();
}

void Dispatcher::DeliverWithNews(const Batch& batch, Instant now) {
  const auto& schemas = batch.changes->schemas();
  for (const SchemaPtr& schema : schemas) PollIfNeeded(schema, batch.end, now);
  const bool has_traces = Write(
      progress().offset,
      [&](Subscriber& one) {
        return schema::FollowTraces(one.subscription(), one.captured(), batch, progress().horizon);
      },
      now);
  snapshots_.Observe(batch, now);
  Outcomes ddl = Gather([&](Subscriber& one) { return one.schemas.Compare(batch, one.present()); });
  if (ddl.empty()) {
    if (!has_traces && familiar_at_ == progress().revision())
      familiar_.insert(schemas.begin(), schemas.end());
    return writer_.Write(batch, recipients_);
  }
  writer_.Write(batch, RecipientsOf(ddl));
  Adopt(std::move(ddl), now);
}

void Dispatcher::PollIfNeeded(const SchemaPtr& schema, const Offset& at, Instant now) {
  const auto has_new_columns = [&](Subscriber* one) {
    return one->subscription().Selects(schema->name) &&
           one->schemas.NeedsPoll(schema, at, one->present());
  };
  if (std::ranges::any_of(senders_, has_new_columns)) PollNow(now);
  // Whether its changes are sent or left to a copy must be settled before the first.
  std::vector<Subscriber*> unsure;
  for (Subscriber& one : subscribers_) {
    if (one.subscription().Selects(schema->name) &&
        one.follower.NeedsPoll(schema, one.own.tables()))
      unsure.push_back(&one);
  }
  if (!unsure.empty()) PollNow(now);
  for (Subscriber* one : unsure) one->follower.NotePolled(schema, one->subscription());
}

void Dispatcher::Upkeep(Instant now) {
  upkeep_at_ = now + kUpkeepPeriod;
  FollowTables(now);
  Write(
      progress().offset,
      [&](Subscriber& one) {
        return schema::BeginDeferred(one.own.tables(),
                                     one.pacer.TakeDue(one.own.tables().state, now));
      },
      now);
  bool edited = false;
  for (Subscriber* one : senders_) {
    const std::uint32_t digest = one->pipeline.subscription.digest;
    const SubscriptionState& state = one->own.tables().state;
    const bool has_finished =
        one->snapshotter.settled() && one->own.snapshots().size() == state.snapshots.size();
    if (state.started_as == digest || !has_finished) continue;
    edited =
        one->own.EditTables([&](TrackedTables& tracked) { tracked.state.started_as = digest; });
  }
  if (edited) writer_.Mark();
}

void Dispatcher::FollowTables(Instant now) {
  const std::shared_ptr<const CapturedTables> poll = committer_.tables();
  if (poll == top().follower.captured()) return;
  familiar_.clear();
  bool edited = false;
  for (Subscriber& one : subscribers_) {  // The top level goes first, since the others narrow it.
    std::shared_ptr<const CapturedTables> captured = poll;
    if (&one != &top()) {
      one.own.FollowTop();
      captured = std::make_shared<const CapturedTables>(
          NarrowTables(*poll, one.pipeline, progress().tables, one.subscription().tables()));
    }
    const auto follow = [&](TrackedTables& tracked) {
      one.follower.Follow(captured, tracked, progress());
    };
    edited = one.own.EditTables(follow) || edited;
    if (one.sends()) one.snapshotter.Follow(captured, now);
    one.schemas.NotePoll(captured);
  }
  if (edited) writer_.Mark();
  snapshots_.Refresh(now);
  Write(
      progress().offset,
      [&](Subscriber& one) {
        return schema::FollowStorage(one.subscription(), one.captured(), progress().horizon);
      },
      now);
  if (poll->read_by > progress().offset) stream_.RequestOffset();
}

// The repairs go first: once the poll is stored, a restart does not look at that DDL again.
bool Dispatcher::FollowLog(Instant now) {
  const std::optional<LoggedRepairs> repairs = stream_.TakeRepairs();
  if (!repairs) return false;
  Write(
      progress().offset,
      [&](Subscriber& one) {
        return schema::FollowLog(one.subscription(), one.captured(), *repairs);
      },
      now);
  PollNow(now);
  return true;
}

void Dispatcher::PollNow(Instant now) {
  committer_.PollTables();
  FollowTables(now);
}

void Dispatcher::FollowSchemas(Instant now) {
  const Offset* upcoming = batch_ ? &batch_->end : nullptr;
  // All subscriptions note the same polls, so they reach them together.
  while (const auto poll = subscribers_.front().schemas.TakeReached(progress().offset, upcoming)) {
    Write(
        poll->read_by,
        [&](Subscriber& one) {
          return one.schemas.Compare(
              &one == &top() ? *poll : *one.schemas.TakeReached(progress().offset, upcoming),
              one.present());
        },
        now);
    // All that committed before it has been written, also if the offset does not say so yet.
    writer_.SetHorizon(poll->delayed_horizon.value_or(poll->horizon));
  }
  while (const auto view = snapshots_.TakeReachedView(upcoming)) FollowView(*view, now);
}

void Dispatcher::FollowView(const SnapshotTurns::ReachedView& view, Instant now) {
  const auto needs_poll = [&](Subscriber* one) {
    return view.tables.contains(&one->own) &&
           std::ranges::any_of(view.tables.at(&one->own), [&](const auto& table) {
             return one->schemas.NeedsPoll(table.second, view.end, one->present());
           });
  };
  if (std::ranges::any_of(senders_, needs_poll)) PollNow(now);
  Write(
      view.end,
      [&](Subscriber& one) -> std::optional<schema::Outcome> {
        if (!view.tables.contains(&one.own)) return std::nullopt;
        return one.schemas.Compare(view.tables.at(&one.own), view.end, one.present());
      },
      now);
  // The view ends past all that an earlier worker can have sent.
  for (Subscriber* one : senders_) {
    if (one->own.tables().state.refiltered.empty() || !view.tables.contains(&one->own)) continue;
    one->own.EditTables([&](TrackedTables& tracked) {
      for (const auto& [id, schema] : view.tables.at(&one->own)) tracked.state.refiltered.erase(id);
    });
  }
}

Dispatcher::Outcomes Dispatcher::Gather(const FindOutcome& find) {
  Outcomes outcomes;
  for (std::size_t i = 0; i < senders_.size(); ++i) {
    std::optional<schema::Outcome> outcome = find(*senders_[i]);
    if (!outcome) continue;
    outcomes.resize(senders_.size());
    outcomes[i] = std::move(outcome);
  }
  return outcomes;
}

std::vector<Recipient> Dispatcher::RecipientsOf(const Outcomes& outcomes) const {
  std::vector<Recipient> recipients = recipients_;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i]) recipients[i].schema_changes = outcomes[i]->changes;
  }
  return recipients;
}

bool Dispatcher::Write(const Offset& offset, const FindOutcome& find, Instant now) {
  Outcomes ddl = Gather(find);
  if (ddl.empty()) return false;
  writer_.MoveTo(offset);
  writer_.Append({}, RecipientsOf(ddl));
  Adopt(std::move(ddl), now);
  writer_.Mark();
  return true;
}

void Dispatcher::Adopt(Outcomes outcomes, Instant now) {
  std::vector<std::string> column_changes;
  std::set<std::string> known;
  std::ptrdiff_t count = 0;  // The subscriptions see the same DDL.
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i]) continue;
    schema::Outcome& ddl = *outcomes[i];
    senders_[i]->own.EditTables([&](TrackedTables& tracked) { tracked = std::move(ddl.tables); });
    senders_[i]->own.Restart(ddl.restarted);
    std::ranges::copy_if(ddl.column_changes, std::back_inserter(column_changes),
                         [&](const std::string& text) { return known.insert(text).second; });
    count = std::max(count, std::ranges::count_if(ddl.changes, [](const SchemaChange& change) {
                       return change.kind != SchemaChange::Kind::kExisting;
                     }));
  }
  context_.tracker.NoteColumnChanges(column_changes);
  context_.tracker.CountSchemaChanges(count);
  // After a crash, the DDL would be found again at another position, and come twice.
  if (!sink_.atomic() && count > 0) writer_.TrySave();
  snapshots_.Refresh(now);
}

}  // namespace vastcdc
