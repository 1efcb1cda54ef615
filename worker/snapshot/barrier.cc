#include "worker/snapshot/barrier.h"

#include <algorithm>

namespace vastcdc::snapshot {
namespace {

constexpr std::uint64_t kCaughtUpBytes = 16 << 20;
constexpr std::size_t kMostCommitIds = 250'000;

}  // namespace

bool VisibilityWait::IsOver(SnapshotReader& source) {
  if (!commit_ids.empty()) {
    if (const Visibility visible = source.CurrentVisibility()) {
      std::erase_if(commit_ids, visible);
    } else {
      writers = source.ListWriters(tables);
      commit_ids.clear();
    }
  }
  source.ForgetEnded(writers);
  return commit_ids.empty() && writers.empty();
}

void Barrier::Watch(std::set<TableId> tables) {
  if (tables.empty() || !std::ranges::includes(tables_, tables)) Reset();
  tables_ = std::move(tables);
}

void Barrier::Reset() {
  listed_ = false;
  commit_ids_ = {};
  survey_ = {};
  result_.reset();
}

void Barrier::Observe(const Batch& batch) {
  const auto is_watched = [&](const auto& schema) { return tables_.contains(schema->id); };
  if (!listed_ || std::ranges::none_of(batch.changes->schemas(), is_watched)) return;
  commit_ids_.push_back(batch.info->commit_id);
  if (commit_ids_.size() > kMostCommitIds) Reset();
}

void Barrier::Forget(const Visibility& visible) {
  if (visible) std::erase_if(commit_ids_, visible);
}

void Barrier::StartSurvey(Reader& reader) {
  const bool anew = !std::exchange(listed_, true);
  survey_ = reader.Run([anew, tables = tables_, writers = writers_](Session& session) {
    Survey survey{session.source->LogEnd(), writers};
    if (anew) survey.estimates = session.source->EstimateRows(tables);
    if (anew) survey.writers = session.source->ListWriters(tables);
    session.source->ForgetEnded(survey.writers);
    return survey;
  });
}

std::optional<Barrier::Estimates> Barrier::FinishSurvey(const Offset& streamed) {
  if (!result_) result_ = TakeIfReady(survey_);
  if (!result_ || result_->log_end.BytesSince(streamed) > kCaughtUpBytes) return std::nullopt;
  writers_ = std::move(result_->writers);
  return std::move(std::exchange(result_, std::nullopt)->estimates);
}

bool Barrier::HasWriter(TableId table) const {
  const auto writer = writers_.lower_bound({table, ""});
  return writer != writers_.end() && writer->first == table;
}

VisibilityWait Barrier::WaitFor(std::set<TableId> tables) const {
  return {std::move(tables), commit_ids_};
}

}  // namespace vastcdc::snapshot
