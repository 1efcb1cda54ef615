#include "worker/pipeline/suspension_watch.h"

#include "common/base/log.h"
#include "worker/pipeline/causes.h"

namespace vastcdc {

SuspensionWatch::SuspensionWatch(WorkerContext& context, const Roster& roster,
                                 const Committer& committer, const ExecutorFactory& new_executor)
    : context_(context), roster_(roster), committer_(committer) {
  const auto is_suspended = [&](const Pipeline& one) {
    return context.suspensions.CauseOf(one.subscription.name).has_value();
  };
  if (std::ranges::any_of(context.pipeline.subscriptions, is_suspended)) {
    executor_ = new_executor([this](Instant now) { return Tick(now); });
  }
}

Instant SuspensionWatch::Tick(Instant now) {
  for (const Pipeline& one : context_.pipeline.subscriptions) {
    const std::optional<Incident> cause = context_.suspensions.CauseOf(one.subscription.name);
    // That depends on all the others, so only a new start can tell.
    if (!cause || cause->reason == kTooManySubscribedTables.reason) continue;
    if (!one_can_start_ && context_.suspensions.MayTry(one.subscription.name, now)) Try(one, now);
  }
  return now + 1s;
}

void SuspensionWatch::Try(const Pipeline& subscription, Instant now) try {
  TopicOwners claimed = roster_.claimed;
  Roster alone;
  alone.active.push_back(StartSubscription(subscription, context_.secrets, context_.connectors,
                                           *committer_.tables(), committer_.progress(), claimed));
  context_.connectors.ProbeTopics(alone.TopicsInUse(), {stop_.get_token()});
  one_can_start_ = true;
} catch (const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  if (error != nullptr && !error->subscription().empty())
    return context_.suspensions.Add(*error, now);
  log::Debug("a suspended subscription could not be tried: {}", exception.what());
}

}  // namespace vastcdc
