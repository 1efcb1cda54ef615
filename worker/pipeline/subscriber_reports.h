#pragma once

#include <deque>

#include "worker/pipeline/context.h"
#include "worker/pipeline/subscriber.h"

// What the status says of the subscriptions, their snapshots and their diverged tables.
namespace vastcdc {

// For the start of an attempt, and so before any has taken part.
void ReportStarting(WorkerContext& context);
void ReportSubscribers(const std::deque<Subscriber>& subscribers, WorkerContext& context,
                       Instant now);
void ReportCopies(std::span<Subscriber* const> senders, StatusTracker& tracker, Instant now);

}  // namespace vastcdc
