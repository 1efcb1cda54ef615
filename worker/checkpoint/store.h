#pragma once

#include <memory>

#include "common/spec/checkpoint.h"
#include "worker/checkpoint/shelf.h"

namespace vastcdc {

// A pipeline's checkpoint, fenced by its epoch. A checkpoint that cannot be read is never
// overwritten.
class CheckpointStore {
 public:
  explicit CheckpointStore(std::unique_ptr<Shelf> shelf) : shelf_(std::move(shelf)) {}

  // An empty one if there is none.
  [[nodiscard]] Checkpoint Load() { return Parse(shelf_->Read()); }
  // Raises the epoch, after which no earlier worker can save. Only for the holder of the slot.
  [[nodiscard]] Checkpoint TakeOver();
  // Throws CheckpointFenced if another worker has taken over since.
  void Save(const Checkpoint& checkpoint);
  void Remove() { shelf_->Clear(); }

 private:
  [[nodiscard]] Checkpoint Parse(const std::optional<std::string>& text) const;

  std::unique_ptr<Shelf> shelf_;
};

}  // namespace vastcdc
