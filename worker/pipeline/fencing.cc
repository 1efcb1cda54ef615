#include "worker/pipeline/fencing.h"

#include <algorithm>
#include <thread>

#include "common/base/log.h"
#include "common/spec/names.h"
#include "worker/model/causes.h"
#include "worker/pipeline/causes.h"
#include "worker/pipeline/first_start.h"
#include "worker/pipeline/recovery.h"
#include "worker/pipeline/start_plan.h"
#include "worker/source/causes.h"

namespace vastcdc {
namespace {

void StoreCheckpoint(WorkerContext& context, const Checkpoint& checkpoint) {
  context.store.Save(checkpoint);
  context.tracker.NoteStored(checkpoint);
}

void AskAboutRewind(Source& source, const Pipeline& pipeline, RecoveryInput& input) {
  const std::optional<Progress> latest =
      LatestProgress(input.checkpoint.progress, input.in_sink, input.source, pipeline.uid);
  if (!latest || latest->source != source.identity() || input.checkpoint.has_open_gap()) return;
  input.source.rewind = source.CheckResume(*latest);
}

// Where all servers have one identity, it would pass for a server that has gone back in time.
void RefuseFormerSource(const Pipeline& pipeline, const RecoveryInput& input) {
  const std::optional<Handover>& last = input.checkpoint.handover;
  if (!input.source.rewind || !last || !last->switched() || last->from != pipeline.source.address ||
      HasNewRequest(pipeline, input.checkpoint.progress)) {
    return;
  }
  throw Error(kSourceChanged, "the stream was handed over from {} to {}", last->from, last->to);
}

// Stores or reports a new gap, and throws if the decision is to stop.
void CarryOut(WorkerContext& context, const Decision& decision, Checkpoint& checkpoint) {
  if (decision.with_gap) {
    context.log_renewed = false;
    StoreCheckpoint(context, checkpoint = *decision.with_gap);
  }
  if (decision.reports_gap) context.tracker.NoteGap(IncidentOf(*decision.error, WallNow()));
  if (decision.action == Decision::Action::kStop) throw Error(*decision.error);
}

// Once records are written again, they can hide that a topic has lost others.
TopicEnds AwaitEnds(SinkReader& reader, std::set<std::string> topics) {
  TopicEnds ends;
  while (!topics.empty()) {
    ends.merge(reader.EndsOf(topics));
    std::erase_if(topics, [&](const std::string& topic) { return ends.contains(topic); });
    if (topics.empty()) break;
    // This waits, and reports a stall. The others are likely to answer once this one does.
    const std::string topic = topics.extract(topics.begin()).value();
    auto& partitions = ends[topic];
    for (const auto& [partition, extent] : reader.ExtentOf(topic))
      partitions[partition] = extent.high;
  }
  return ends;
}

std::set<std::string> TopicsOfTables(const Roster& roster, const CapturedTables& captured) {
  std::set<std::string> topics;
  for (const ActiveSubscription& one : roster.active) {
    const Pipeline& pipeline = one.subscription.pipeline();
    for (const auto& [id, table] : captured.tables) {
      if (!pipeline.subscription.paused && one.subscription.Selects(table.name))
        topics.insert(TopicFor(pipeline, table.name));
    }
  }
  return topics;
}

}  // namespace

CapturedTables Provision(WorkerContext& context, Source& source) {
  const Pipeline& pipeline = context.pipeline;
  RecoveryInput input{.checkpoint = LoadCheckpoint(context, source.identity()),
                      .source = {source.identity(), source.timeline()},
                      .now = WallNow(),
                      .log_renewed = context.log_renewed};
  Checkpoint& checkpoint = input.checkpoint;
  context.tracker.NoteStored(checkpoint);
  const bool other_source = FindSourceChange(checkpoint.progress, source.identity()).has_value();
  input.source.log_problem =
      source.CheckLog(!other_source && (checkpoint.progress || checkpoint.lost));
  AskAboutRewind(source, pipeline, input);
  RefuseFormerSource(pipeline, input);
  Decision decision = Decide(pipeline, input);
  if (decision.with_gap) {
    // An earlier worker must not store its checkpoint over the gap.
    checkpoint = context.store.TakeOver();
    decision = Decide(pipeline, input);
  }
  CarryOut(context, decision, checkpoint);

  CapturedTables captured =
      source.Provision(other_source ? Checkpoint() : checkpoint, decision.renew_log);
  context.log_renewed = checkpoint.has_open_gap();
  context.tracker.SetTableWarnings(captured.warnings);
  return captured;
}

Checkpoint TakeOver(WorkerContext& context, const Roster& roster, Source& source, Sink& sink,
                    ChangeStream& stream, CapturedTables& captured, SinkReader* topics,
                    TopicWatch& watch) {
  RecoveryInput input{.checkpoint = context.store.TakeOver(),
                      .in_sink = sink.Recover(),
                      .source = {.identity = source.identity(),
                                 .timeline = source.timeline(),
                                 .earliest = stream.start().offset,
                                 .seeks = stream.start().seeks},
                      .now = WallNow()};
  AskAboutRewind(source, context.pipeline, input);
  const Decision decision = Decide(context.pipeline, input);
  Checkpoint& checkpoint = input.checkpoint;
  CarryOut(context, decision, checkpoint);
  if (decision.error) log::Warn("going on after a gap, which was: {}", decision.error->what());
  stream.Seek(decision.next, decision.action == Decision::Action::kStartAnew, captured);
  context.tracker.SetTableWarnings(captured.warnings);

  const std::set<std::string> names = TopicsOfTables(roster, captured);
  const TopicEnds ends = topics != nullptr ? AwaitEnds(*topics, names) : TopicEnds();
  const std::set<std::string> lost = watch.Begin(names, checkpoint.topic_ends, ends);
  checkpoint.topic_ends = watch.sums();
  TopicEnds ends_of_lost;
  for (const std::string& topic : lost) ends_of_lost.insert(*ends.find(topic));
  sink.AbortHangingTransactions(ends_of_lost);
  std::this_thread::sleep_for(decision.not_before - input.now);
  const bool handed_over = checkpoint.handover && checkpoint.handover->switched();
  checkpoint.progress =
      PlanStart(context.pipeline, roster,
                {decision, captured, ends, lost, sink.atomic(), handed_over, checkpoint.drained},
                context.tracker);
  checkpoint.lost = checkpoint.drained = false;
  if (checkpoint.gap) checkpoint.gap->open = false;
  checkpoint.selection = captured.selection;
  checkpoint.source_state = captured.source_state;
  StoreCheckpoint(context, checkpoint);
  context.log_renewed = false;
  return checkpoint;
}

void NoteIfGap(WorkerContext& context, const Error& error) {
  const bool needs_log = NeedsNewLog(error.cause().reason);
  if (!needs_log && error.cause() != kSourceRewound) return;
  Checkpoint checkpoint = context.store.TakeOver();
  checkpoint.gap = {IncidentOf(error, WallNow()), /*open=*/true};
  context.log_renewed = false;
  StoreCheckpoint(context, checkpoint);
  const bool can_repair = !needs_log || context.pipeline.source.slot.manage;
  if (can_repair && AcceptsGap(context.pipeline, checkpoint.progress, error.cause().reason)) {
    throw Error(kReconnecting, "the stream has a gap: {}", error.cause().reason);
  }
}

}  // namespace vastcdc
