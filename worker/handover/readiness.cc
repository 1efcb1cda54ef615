#include "worker/handover/readiness.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/handover/causes.h"
#include "worker/handover/differences.h"

namespace vastcdc::handover {

Progress Readiness::FindStart(const WaitContext& wait) const {
  const Pipeline& pipeline = sides_.next.pipeline;
  const std::unique_ptr<Source> source = sides_.next.connectors.OpenSource(wait);
  if (const std::optional<Error> problem = source->CheckLog(/*begun=*/false)) throw Error(*problem);
  CapturedTables tables = source->Provision({}, /*renew_log=*/false);
  const Offset start = source->Attach({pipeline.checkpoint_interval}, tables)->start().offset;
  return {.source = source->identity(),
          .timeline = source->timeline(),
          .owner = pipeline.uid,
          .offset = start,
          .horizon = tables.delayed_horizon.value_or(0)};
}

void Readiness::RequireSameMessages(const Checkpoint& stored, const WaitContext& wait) {
  const std::vector<TablePair> pairs = PairTables(sides_, stored, wait);
  compared_.clear();
  for (const TablePair& pair : pairs) {
    if (pair.is_comparable()) compared_[pair.subscription()].push_back(pair.next->plan.source_name);
  }
  std::vector<Difference> differences = FindDifferences(pairs);
  for (const Difference& difference : differences) {
    const Error error = difference.problem.ToError();
    if (!difference.blocks() && logged_.insert(error.what()).second) log::Warn("{}", error.what());
  }
  std::erase_if(differences, [](const Difference& one) { return !one.blocks(); });
  if (differences.empty()) return;
  throw Error(kHandoverRefused, "{} `vastcdc check` lists all {} difference(s)",
              differences.front().problem.ToError().message(), differences.size());
}

TableSelection Readiness::LaterTablesOf(const Pipeline& subscription) const {
  TableSelection later = subscription.tables.selection;
  const auto compared = compared_.find(subscription.subscription.name);
  if (compared == compared_.end()) return later;
  for (const TableName& table : compared->second) {
    later.exclude.push_back(
        TablePattern::Parse(Quote(table.schema, '"') + "." + Quote(table.table, '"')).value());
  }
  return later;
}

void Readiness::RequireNoWriters(const WaitContext& wait) {
  const std::string& address = sides_.today.pipeline.source.address;
  const db::WriteAccess access = sides_.today.connectors.OpenSourceAdmin(wait)->FindWriteAccess();
  if (!access.why_open.empty()) {
    older_sessions_.reset();
    throw Error(kHandoverWaiting, "{} can still be written to: {}", address, access.why_open);
  }
  if (!older_sessions_) older_sessions_ = access.sessions;
  std::erase_if(*older_sessions_, [&](const auto& id) { return !access.sessions.contains(id); });
  if (older_sessions_->empty()) return;
  throw Error(kHandoverWaiting,
              "sessions on {} may be from before it became read-only, and can then still write. "
              "Close them, or give pg_terminate_backend their ids: {}",
              address, Join(std::vector(older_sessions_->begin(), older_sessions_->end()), ", "));
}

}  // namespace vastcdc::handover
