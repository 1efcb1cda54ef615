#include "worker/checkpoint/store.h"

#include "worker/checkpoint/causes.h"

namespace vastcdc {

Checkpoint CheckpointStore::Begin(Checkpoint first) {
  first.epoch = 1;
  Checkpoint stored;
  backend_->Modify([&](const std::optional<std::string>& text) {
    stored = Parse(text);
    if (!IsBlank(stored)) return *text;
    stored = first;
    return WriteCheckpoint(stored);
  });
  return stored;
}

Checkpoint CheckpointStore::TakeOver() {
  Checkpoint taken;
  backend_->Modify([&](const std::optional<std::string>& text) {
    taken = Parse(text);
    ++taken.epoch;
    return WriteCheckpoint(taken);
  });
  return taken;
}

void CheckpointStore::Save(const Checkpoint& checkpoint) {
  backend_->Modify([&](const std::optional<std::string>& text) {
    // A lower epoch is a checkpoint that was deleted or restored under us, and ours is better.
    if (const std::uint64_t epoch = Parse(text).epoch; epoch > checkpoint.epoch) {
      throw Error(kCheckpointFenced, "another worker has taken over {}, with epoch {}",
                  backend_->name(), epoch);
    }
    return WriteCheckpoint(checkpoint);
  });
}

std::optional<std::string> CheckpointStore::FindOtherOf(const SourceIdentity& source) {
  for (const auto& [name, text] : backend_->ReadOthers()) {
    try {
      const std::optional<Progress> progress = ParseCheckpoint(text, name).progress;
      if (progress && progress->source == source) return name;
    } catch (const Error&) {
      continue;  // Any file can lie there.
    }
  }
  return std::nullopt;
}

Checkpoint CheckpointStore::Parse(const std::optional<std::string>& text) const {
  return text ? ParseCheckpoint(*text, backend_->name()) : Checkpoint();
}

}  // namespace vastcdc
