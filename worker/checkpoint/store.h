#pragma once

#include <memory>

#include "common/state/checkpoint.h"
#include "worker/checkpoint/backend.h"

namespace vastcdc {

// Whether no worker has written it: the pipeline is new, or its checkpoint was deleted.
[[nodiscard]] inline bool IsBlank(const Checkpoint& checkpoint) {
  return checkpoint.epoch == 0 && !checkpoint.progress && !checkpoint.lost;
}

// A pipeline's checkpoint, fenced by its epoch. A checkpoint that cannot be read is never
// overwritten.
class CheckpointStore {
 public:
  explicit CheckpointStore(std::unique_ptr<CheckpointBackend> backend)
      : backend_(std::move(backend)) {}

  // An empty one if there is none.
  [[nodiscard]] Checkpoint Load() { return Parse(backend_->Read()); }
  // Stores `first` unless a worker has stored something, and returns what is there then. It fences
  // nobody.
  Checkpoint Begin(Checkpoint first);
  // Raises the epoch, after which no earlier worker can save. Only for the holder of the slot.
  [[nodiscard]] Checkpoint TakeOver();
  // Throws CheckpointFenced if another worker has taken over since.
  void Save(const Checkpoint& checkpoint);
  void Remove() { backend_->Clear(); }

  // The name of another pipeline's checkpoint, kept beside this one, whose stream is `source`.
  [[nodiscard]] std::optional<std::string> FindOtherOf(const SourceIdentity& source);

 private:
  [[nodiscard]] Checkpoint Parse(const std::optional<std::string>& text) const;

  std::unique_ptr<CheckpointBackend> backend_;
};

}  // namespace vastcdc
