#include "worker/pipeline/dispatcher.h"

#include <algorithm>

#include "common/base/log.h"

namespace vastcdc {

Dispatcher::Dispatcher(Progress progress, EncodingSink& delivery, Sink& sink, Committer& committer,
                       StatusTracker& tracker, bool misses_commits)
    : delivery_(delivery),
      sink_(sink),
      committer_(committer),
      tracker_(tracker),
      progress_(std::move(progress)),
      misses_commits_(misses_commits),
      delivered_commit_(progress_.last_commit) {
  tracker_.SetOldestUndelivered(std::nullopt);
}

template <typename Call>
void Dispatcher::UseSink(Call call) {
  sound_ = false;
  call();
  sound_ = true;
}

void Dispatcher::Deliver(const SourceEvent& event) {
  EncodingSink::Sent sent;
  if (event.commit && event.transaction->size() > 0) {
    if (!undelivered_) tracker_.SetOldestUndelivered(event.commit->time);
    undelivered_ = event.position;
    ChangeContext first{.position = {progress_.generation, event.position, 0},
                        .committed_at = event.commit->time,
                        .xid = event.commit->xid,
                        .commit_start = event.commit_start};
    if (progress_.last_commit) first.previous_commit = progress_.last_commit->end;
    delivery_.Prepare(*event.transaction, first, plan());
    UseSink([&] { sent = delivery_.Send(*event.transaction); });
    tracker_.CountTransaction();
  }
  progress_.position = event.position;
  next_ordinal_ = sent.next_ordinal;
  if (event.commit && !misses_commits_) progress_.last_commit = event.commit;
  for (const TableId table : sent.to_copy_again) {
    if (plan().owed.at(table).bookmark.empty()) continue;
    log::Warn("a copy starts over, since a row changed its key and came without its large values");
    Replan([&](CopyPlan& edited) { edited.owed.at(table).bookmark.clear(); });
  }
}

void Dispatcher::MoveTo(Lsn position) {
  if (std::exchange(progress_.position, position) != position) next_ordinal_ = 0;
}

void Dispatcher::SendRows(const Transaction& rows, Origin origin, CopyMarks marks,
                          const std::function<void()>& pace) {
  if (rows.size() > 0 && !std::exchange(copying_, true)) {
    marks.first_of_all =
        marks.first_of_table &&
        std::ranges::none_of(plan().owed, [](const auto& entry) { return entry.second.rows > 0; });
  }
  marks.last_of_all = marks.last_of_table && plan().owed.size() == 1;
  delivery_.Prepare(rows,
                    {.position = {progress_.generation, progress_.position, next_ordinal_},
                     .committed_at = WallNow(),
                     .origin = origin,
                     .marks = marks},
                    plan());
  UseSink([&] { next_ordinal_ = delivery_.Send(rows, pace).next_ordinal; });
}

void Dispatcher::Replan(const std::function<void(CopyPlan&)>& edit) {
  CopyPlan edited = plan();
  edit(edited);
  if (edited == plan()) return;
  ++edited.revision;
  copying_ = copying_ && !edited.owed.empty();
  progress_.copies = SharedPlan(std::move(edited));
}

void Dispatcher::Mark() {
  UseSink([&] { sink_.Mark(progress_); });
}

void Dispatcher::Poll(bool idle) {
  UseSink([&] { OnDurable(sink_.Poll(idle)); });
  // A position without records reaches Kafka only now and then.
  if (!undelivered_) tracker_.NoteDelivered(progress_.position);
}

void Dispatcher::Flush() {
  UseSink([&] { OnDurable(sink_.Flush()); });
}

std::optional<Lsn> Dispatcher::Store() {
  Flush();
  return committer_.Save();
}

void Dispatcher::OnDurable(const std::optional<Progress>& durable) {
  if (!durable) return;
  committer_.Offer(*durable);
  if (undelivered_ && durable->position >= *undelivered_) {
    undelivered_.reset();
    tracker_.SetOldestUndelivered(std::nullopt);
  } else if (undelivered_ && durable->last_commit != delivered_commit_) {
    // The next commit is no older than this one.
    tracker_.SetOldestUndelivered(durable->last_commit->time);
  }
  delivered_commit_ = durable->last_commit;
}

}  // namespace vastcdc
