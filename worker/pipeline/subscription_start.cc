#include "worker/pipeline/subscription_start.h"

#include <algorithm>

#include "common/db/causes.h"
#include "common/spec/names.h"
#include "worker/pipeline/causes.h"
#include "worker/sink/side_topics.h"
#include "worker/subscription/narrow_tables.h"
#include "worker/subscription/rule_guard.h"
#include "worker/subscription/topic_owners.h"

namespace vastcdc {
namespace {

// Each costs memory here and room in the checkpoint, which a ConfigMap limits.
constexpr std::size_t kMostSubscribedTables = 20'000;

std::set<std::string> TableTopicsOf(const Pipeline& subscription, const CapturedTables& captured) {
  std::set<std::string> topics;
  for (const auto& [id, table] : captured.tables) {
    if (subscription.subscription.is_default() || Selects(subscription, table.name))
      topics.insert(TopicFor(subscription, table.name));
  }
  return topics;
}

// `default` meets these faults at a table's first row, or in the source's own checks.
void CheckTablesOf(const ActiveSubscription& active, const CapturedTables& tables) {
  const Pipeline& pipeline = active.subscription.pipeline();
  TopicClaims claims(pipeline);
  for (const auto& [id, table] : tables.tables) {
    if (const std::optional<TableName> holder = claims.Claim(table.name)) {
      throw Error(db::kTopicCollision, "{} would share the topic {} with {}", table.name.ToString(),
                  TopicFor(pipeline, *holder), holder->ToString());
    }
    if (!table.definition) continue;
    const Route route = active.subscription.Plan(*table.definition->schema);
    if (route.left_out_for()) {
      std::ignore = active.format->Prepare(route.plan());
    } else {
      active.format->Probe(route.plan());
    }
  }
}

// Those that have run come first, so that no newcomer takes their room.
std::vector<const Pipeline*> BySeniority(const Pipeline& pipeline,
                                         const std::optional<Progress>& stored) {
  std::vector<const Pipeline*> listed;
  listed.reserve(pipeline.subscriptions.size());
  for (const Pipeline& one : pipeline.subscriptions) listed.push_back(&one);
  std::ranges::sort(listed, {}, [&](const Pipeline* one) {
    const SharedTables tables = stored ? stored->TablesOf(one->subscription.name) : SharedTables();
    return std::tuple(!tables || tables->state.started_as != one->subscription.digest,
                      !tables || tables->fingerprints.empty(), one);
  });
  return listed;
}

class RosterBuilder {
 public:
  RosterBuilder(WorkerContext& context, const CapturedTables& captured,
                const std::optional<Progress>& stored, Instant now)
      : context_(context), captured_(captured), stored_(stored), now_(now) {}

  Roster Build(const WaitContext& wait) && {
    const Pipeline& pipeline = context_.pipeline;
    if (!pipeline.subscriptions.empty()) roster_.claimed[pipeline.kafka.state_topic] = &pipeline;
    for (const Pipeline& one : pipeline.subscriptions) ReserveEarlierTopics(one);
    Start(pipeline);
    for (const Pipeline* one : BySeniority(pipeline, stored_)) {
      wait.ResetWatchdog();
      if (!one->subscription.paused && context_.suspensions.MayTry(one->subscription.name, now_)) {
        SuspendIfFails([&] {
          CountTables(*one);
          Start(*one);
        });
      }
      if (roster_.active.back().subscription.name() != one->subscription.name) ReserveTopics(*one);
    }
    while (SuspendIfFails([&] { ProbeTopics(wait); })) {
    }
    for (const ActiveSubscription& one : roster_.active)
      context_.suspensions.Lift(one.subscription.name());
    return std::move(roster_);
  }

 private:
  void Start(const Pipeline& one) {
    roster_.active.push_back(StartSubscription(one, context_.secrets, context_.connectors,
                                               captured_, stored_, roster_.claimed));
  }

  void CountTables(const Pipeline& one) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        captured_.tables, [&](const auto& table) { return Selects(one, table.second.name); }));
    if (subscribed_tables_ + count > kMostSubscribedTables && MaySuspend(one, stored_)) {
      throw Blame(one, Error(kTooManySubscribedTables,
                             "its {} tables would bring those of all subscriptions past {}", count,
                             kMostSubscribedTables));
    }
    subscribed_tables_ += count;
  }

  // Its consumers read them, so no edit may send them the rows of another subscription.
  void ReserveEarlierTopics(const Pipeline& one) {
    const SharedTables tables = stored_ ? stored_->TablesOf(one.subscription.name) : SharedTables();
    if (!tables) return;
    std::set<std::string> wanted = TableTopicsOf(one, captured_);
    wanted.insert({one.kafka.dead_letter_topic, one.kafka.schema_change_topic});
    for (const std::string& topic : tables->state.topics) {
      if (wanted.contains(topic)) roster_.claimed.try_emplace(topic, &one);
    }
  }

  void ReserveTopics(const Pipeline& one) {
    for (const std::string& topic : TableTopicsOf(one, captured_))
      roster_.claimed.try_emplace(topic, &one);
  }

  // A record that Kafka refuses takes the others' records along, so it is asked beforehand.
  void ProbeTopics(const WaitContext& wait) {
    TopicOwners topics = roster_.TopicsInUse();
    std::erase_if(topics, [&](const auto& topic) { return !MaySuspend(*topic.second, stored_); });
    if (!topics.empty()) context_.connectors.ProbeTopics(topics, wait);
  }

  // True if it has suspended one.
  bool SuspendIfFails(const std::function<void()>& step) {
    try {
      step();
      return false;
    } catch (const Error& error) {
      const std::string name(error.subscription());
      if (name.empty() ||
          !MaySuspend(*SubscriptionsNamed(context_.pipeline, name).front(), stored_))
        throw;
      context_.suspensions.Add(error, now_);
      std::erase_if(roster_.active,
                    [&](const auto& one) { return one.subscription.name() == name; });
      return true;
    }
  }

  WorkerContext& context_;
  const CapturedTables& captured_;
  const std::optional<Progress>& stored_;
  const Instant now_;
  Roster roster_;
  std::size_t subscribed_tables_ = 0;
};

}  // namespace

const ActiveSubscription* Roster::Find(const std::string& name) const {
  const auto found = std::ranges::find_if(
      active, [&](const auto& one) { return one.subscription.name() == name; });
  return found == active.end() ? nullptr : &*found;
}

TopicOwners Roster::TopicsInUse() const {
  TopicOwners topics;
  for (const ActiveSubscription& one : active) {
    for (const std::string& topic : one.topics) topics[topic] = &one.subscription.pipeline();
  }
  return topics;
}

bool MaySuspend(const Pipeline& subscription, const std::optional<Progress>& progress) {
  const SubscriptionSpec& spec = subscription.subscription;
  if (spec.is_default()) return false;
  const SharedTables tables = progress ? progress->TablesOf(spec.name) : SharedTables();
  return spec.suspends || !tables || tables->state.started_as != spec.digest;
}

ActiveSubscription StartSubscription(const Pipeline& subscription, const SecretReader& secrets,
                                     Connectors& connectors, const CapturedTables& captured,
                                     const std::optional<Progress>& stored,
                                     TopicOwners& claimed) try {
  ActiveSubscription active{Subscription(subscription, secrets).AsOf(stored),
                            connectors.NewFormat(subscription)};
  const SharedTables& tracked = active.subscription.tables();
  if (subscription.subscription.is_default()) {
    GuardHiddenValues(subscription.tables.rules, captured, tracked);
    if (subscription.subscription.paused) return active;
  } else {
    const CapturedTables own =
        NarrowTables(captured, subscription, stored ? stored->tables : SharedTables(), tracked);
    GuardHiddenValues(subscription.tables.rules, own, tracked);
    if (MaySuspend(subscription, stored)) CheckTablesOf(active, own);
  }
  active.topics = TableTopicsOf(subscription, captured);
  active.topics.merge(SideTopics(subscription, *active.format));
  for (const std::string& topic : active.topics) ClaimTopic(claimed, topic, subscription);
  return active;
} catch (const Error& error) {
  throw Blame(subscription, error);
}

Roster StartSubscriptions(WorkerContext& context, const CapturedTables& captured,
                          const std::optional<Progress>& stored, const WaitContext& wait,
                          Instant now) {
  return RosterBuilder(context, captured, stored, now).Build(wait);
}

}  // namespace vastcdc
