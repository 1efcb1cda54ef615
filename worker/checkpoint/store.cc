#include "worker/checkpoint/store.h"

#include "worker/checkpoint/causes.h"

namespace vastcdc {

Checkpoint CheckpointStore::TakeOver() {
  Checkpoint taken;
  shelf_->Modify([&](const std::optional<std::string>& text) {
    taken = Parse(text);
    ++taken.epoch;
    return WriteCheckpoint(taken);
  });
  return taken;
}

void CheckpointStore::Save(const Checkpoint& checkpoint) {
  shelf_->Modify([&](const std::optional<std::string>& text) {
    // A lower epoch is a checkpoint that was deleted or restored under us, and ours is better.
    if (const std::uint64_t epoch = Parse(text).epoch; epoch > checkpoint.epoch) {
      throw Error(kCheckpointFenced, "another worker has taken over {}, with epoch {}",
                  shelf_->name(), epoch);
    }
    return WriteCheckpoint(checkpoint);
  });
}

Checkpoint CheckpointStore::Parse(const std::optional<std::string>& text) const {
  return text ? ParseCheckpoint(*text, shelf_->name()) : Checkpoint();
}

}  // namespace vastcdc
