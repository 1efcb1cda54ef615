#include "worker/pipeline/replay.h"

#include "worker/source/causes.h"

namespace vastcdc {

Replay::Replay(const Progress& delivered, const StreamStart& start)
    : delivered_(delivered.offset), over_(start.offset >= delivered.offset) {
  const std::optional<Commit>& last = delivered.last_commit;
  if (last) quiet_since_ = last->end;
  if (last && start.exact && start.offset < last->end) awaited_ = last;
}

bool Replay::IsNew(const Batch& batch) {
  if (awaited_ && batch.end >= awaited_->end) {
    if (!batch.info || Commit{batch.end, batch.info->xid, batch.info->committed_at} != awaited_) {
      throw Error(kSourceRewound, "transaction {} was delivered at {}, where the server now has {}",
                  awaited_->xid, awaited_->end.token,
                  batch.end == awaited_->end && batch.info ? "another" : "none");
    }
    awaited_.reset();
  }
  if (batch.info && quiet_since_ && batch.end > *quiet_since_ && batch.end <= delivered_) {
    throw Error(kSourceRewound,
                "the server now has transaction {} at {}, where the stream had none",
                batch.info->xid, batch.end.token);
  }
  over_ = over_ || batch.end >= delivered_;
  return batch.end > delivered_;
}

}  // namespace vastcdc
