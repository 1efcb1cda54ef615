#include "worker/pipeline/start_plan.h"

#include <algorithm>

#include "common/spec/names.h"
#include "worker/pipeline/causes.h"
#include "worker/schema/storage.h"
#include "worker/snapshot/plan.h"
#include "worker/subscription/narrow_tables.h"

namespace vastcdc {
namespace {

class StartPlanner {
 public:
  StartPlanner(const Pipeline& pipeline, const Roster& roster, const StartFacts& facts,
               StatusTracker& tracker)
      : pipeline_(pipeline),
        roster_(roster),
        facts_(facts),
        tracker_(tracker),
        latest_(facts.decision.latest),
        next_(facts.decision.next) {}

  Progress Plan() && {
    PlanActive(pipeline_, facts_.captured);
    for (const Pipeline& one : pipeline_.subscriptions) {
      if (roster_.Find(one.subscription.name) == nullptr) {
        PlanSetAside(one);
      } else {
        PlanActive(one, NarrowTables(facts_.captured, one, next_.tables,
                                     continues() ? StoredOf(one) : SharedTables()));
      }
    }
    ForgetRemoved();
    if (is_requested()) CarryOutRequest();
    return std::move(next_);
  }

 private:
  // Whether the stored tables are there, and are of this source.
  [[nodiscard]] bool continues() const {
    return latest_ && latest_->tables && latest_->source == next_.source;
  }
  [[nodiscard]] bool after_gap() const { return latest_ && facts_.decision.error; }
  [[nodiscard]] bool is_requested() const {
    if (latest_) return HasNewRequest(pipeline_, latest_);
    // A new stream's manifest can still have the Resync of an earlier life, which Never would
    // refuse.
    return pipeline_.request.action == RequestSpec::Action::kSnapshot || pipeline_.snapshot.initial;
  }
  [[nodiscard]] SharedTables StoredOf(const Pipeline& one) const {
    return latest_ ? latest_->TablesOf(one.subscription.name) : SharedTables();
  }

  [[nodiscard]] snapshot::InUse InUseBy(const Pipeline& one) const {
    return [this, &one](const TableName& table) {
      const auto ends = facts_.ends.find(TopicFor(one, table));
      return ends != facts_.ends.end() &&
             std::ranges::any_of(ends->second, [](const auto& end) { return end.second > 0; });
    };
  }

  TrackedTables BaseOf(const Pipeline& one, const CapturedTables& captured) const {
    const SharedTables stored = StoredOf(one);
    if (continues()) {
      TrackedTables tracked = stored ? *stored : TrackedTables();
      if (!facts_.atomic) snapshot::ResyncKeylessCopies(tracked, captured);
      return tracked;
    }
    TrackedTables tracked;
    if (!latest_) {
      tracked = snapshot::FirstTables(one.snapshot, captured, InUseBy(one));
    } else if (facts_.handed_over && !latest_->tables) {
      // Also a table whose topic is empty: a copy would take the place of its first changes.
      tracked = snapshot::AdoptTables(
          one.snapshot, captured, [](const TableName&) { return true; }, nullptr);
    } else {
      tracked = snapshot::AdoptTables(one.snapshot, captured, InUseBy(one),
                                      stored ? &stored->names : nullptr);
    }
    if (facts_.handed_over) schema::RepairUnwatched(tracked, captured, next_.horizon);
    snapshot::NoteFilters(tracked, one, captured);
    if (stored && stored->state.missed_since) tracked.state.missed_since = 0;
    return tracked;
  }

  void PlanActive(const Pipeline& one, const CapturedTables& captured) {
    const snapshot::InUse in_use = InUseBy(one);
    TrackedTables tracked = BaseOf(one, captured);
    const std::optional<Horizon> missed_since =
        one.subscription.paused ? std::nullopt : MissedSince(tracked.state.missed_since);
    // The gap covers whatever a table's fingerprint could tell.
    for (auto& [id, fingerprint] : tracked.fingerprints) {
      if (after_gap() || missed_since) fingerprint.clear();
    }
    for (const auto& gap : {snapshot::FollowTables(tracked, one, captured, next_, in_use),
                            snapshot::RefillTopics(tracked, one, captured, facts_.lost_topics)}) {
      if (gap) tracker_.NoteRepairedGap(*gap);
    }
    if (continues() && StoredOf(one) && !facts_.atomic && !facts_.drained)
      snapshot::DropReplayOfRefiltered(tracked, *StoredOf(one));
    const auto repair_all = [&](Horizon since, const char* cause) {
      snapshot::RepairAll(tracked, Repair::Of(Repair::Trigger::kLoss, since, cause), captured,
                          in_use);
    };
    if (after_gap() &&
        PolicyFor(pipeline_, facts_.decision.error->cause().reason) == OnLoss::kResync) {
      repair_all(next_.horizon, "may have changed during a gap");
    }
    if (missed_since)
      repair_all(*missed_since, "may have changed while its subscription was set aside");
    tracked.state.missed_since =
        one.subscription.paused ? MissedSince(tracked.state.missed_since.value_or(next_.horizon))
                                : std::nullopt;
    if (!one.subscription.is_default()) {
      tracked.state.selection = one.tables.selection;
      tracked.state.topics = roster_.Find(one.subscription.name)->topics;
    }
    Store(one, std::move(tracked));
  }

  // It stands still, as a worker that is stopped does, and finds the DDL of that time on its
  // return.
  void PlanSetAside(const Pipeline& one) {
    const SharedTables stored = StoredOf(one);
    if (!stored && (continues() || !latest_)) return;  // It will start as a new one.
    TrackedTables tracked = continues() ? *stored : TrackedTables();
    tracked.state.missed_since = MissedSince(tracked.state.missed_since.value_or(next_.horizon));
    tracked.state.started_as = 0;
    Store(one, std::move(tracked));
  }

  // After a server has gone back in time, or on another one, no row is too old to differ.
  [[nodiscard]] std::optional<Horizon> MissedSince(std::optional<Horizon> so_far) const {
    return so_far ? std::optional(std::min(*so_far, next_.horizon)) : std::nullopt;
  }

  void ForgetRemoved() {
    const Shared<SubscriptionTables> stored = next_.subscriptions;
    if (!stored) return;
    std::set<std::string> listed;
    for (const Pipeline& one : pipeline_.subscriptions) listed.insert(one.subscription.name);
    for (const auto& [name, tables] : stored->by_name) {
      if (!listed.contains(name)) next_.SetTables(name, {});
    }
  }

  void CarryOutRequest() {
    const RequestSpec& request = pipeline_.request;
    const std::vector<const Pipeline*> addressed =
        SubscriptionsNamed(pipeline_, request.subscription);
    try {
      CheckRequestFor(request.subscription.empty() ? pipeline_ : *addressed.front());
    } catch (const Error& error) {
      // A slip in a request for some must not hold up all.
      if (request.subscription.empty() && request.where.empty()) throw;
      tracker_.NoteError(Error(kRequestRefused, "the request {} was not carried out: {}",
                               request.id, error.detail()));
      next_.request_id = latest_ ? latest_->request_id : "";
      return;
    }
    for (const Pipeline* one : addressed) {
      if (roster_.Find(one->subscription.name) == nullptr) continue;  // Its return brings a resync.
      TrackedTables tracked = *next_.TablesOf(one->subscription.name);
      WithTablesOf(*one, [&](const CapturedTables& captured) {
        snapshot::ApplyRequest(tracked, request, captured, InUseBy(*one));
      });
      Store(*one, std::move(tracked));
    }
    if (!latest_) return;
    // Also a request that changed nothing has been carried out.
    TrackedTables top = *next_.tables;
    ++top.revision;
    next_.tables = SharedTables(std::move(top));
  }

  void CheckRequestFor(const Pipeline& one) const {
    if (roster_.Find(one.subscription.name) == nullptr) {
      throw Error(kRequestRefused, "the subscription {} is paused or suspended",
                  one.subscription.name);
    }
    WithTablesOf(one, [&](const CapturedTables& captured) {
      snapshot::CheckRequest(*next_.TablesOf(one.subscription.name), pipeline_.request, captured);
    });
  }

  void WithTablesOf(const Pipeline& one,
                    const std::function<void(const CapturedTables&)>& use) const {
    if (one.subscription.is_default()) return use(facts_.captured);
    use(NarrowTables(facts_.captured, one, next_.tables, next_.TablesOf(one.subscription.name)));
  }

  void Store(const Pipeline& one, TrackedTables tracked) {
    const SharedTables before = next_.TablesOf(one.subscription.name);
    if (before && *before == tracked) return;
    // So that this checkpoint wins over the sink's record of the same offset.
    if (latest_) ++tracked.revision;
    next_.SetTables(one.subscription.name, SharedTables(std::move(tracked)));
  }

  const Pipeline& pipeline_;
  const Roster& roster_;
  const StartFacts& facts_;
  StatusTracker& tracker_;
  const std::optional<Progress>& latest_;
  Progress next_;
};

}  // namespace

Progress PlanStart(const Pipeline& pipeline, const Roster& roster, const StartFacts& facts,
                   StatusTracker& tracker) {
  return StartPlanner(pipeline, roster, facts, tracker).Plan();
}

}  // namespace vastcdc
