#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "worker/snapshot/reader.h"

namespace vastcdc::snapshot {

// What must become visible before a view of some tables is opened. For a reader's thread.
struct VisibilityWait {
  std::set<TableId> tables;
  std::vector<std::uint64_t> commit_ids;
  Writers writers;

  [[nodiscard]] bool IsOver(SnapshotReader& source);
};

// A commit can be streamed before it is visible. A view that missed such a commit would be wrong,
// since no overlay has it. So the barrier knows every streamed commit that may not be visible yet:
// those before a survey by their writers, which keep their locks until then, and later ones by id.
class Barrier {
 public:
  using Estimates = std::map<TableId, std::uint64_t>;

  // The tables that await a snapshot.
  void Watch(std::set<TableId> tables);
  [[nodiscard]] const std::set<TableId>& tables() const { return tables_; }
  // Makes the next survey list the writers anew.
  void Reset();

  // For each new transaction of the stream.
  void Observe(const Batch& batch);
  void Forget(const Visibility& visible);

  // Asks the source where its log ends, and which writers have ended.
  void StartSurvey(Reader& reader);
  [[nodiscard]] bool surveying() const { return survey_.valid() || result_; }
  // Whether the survey is back, but the stream is too far behind for a view to be of use soon.
  [[nodiscard]] bool behind() const { return result_.has_value(); }
  // Once views may be opened. It has estimates if the writers were listed anew.
  [[nodiscard]] std::optional<Estimates> FinishSurvey(const Offset& streamed);

  [[nodiscard]] bool HasWriter(TableId table) const;
  // For tables without a writer, right after a survey.
  [[nodiscard]] VisibilityWait WaitFor(std::set<TableId> tables) const;

 private:
  struct Survey {
    Offset log_end;
    Writers writers;
    Estimates estimates;
  };

  std::set<TableId> tables_;
  bool listed_ = false;  // The writers, or at least a survey for them has begun.
  Writers writers_;
  std::vector<std::uint64_t> commit_ids_;
  std::future<Survey> survey_;
  std::optional<Survey> result_;
};

}  // namespace vastcdc::snapshot
