#pragma once

#include <memory>
#include <string>

#include "worker/checkpoint/backend.h"

namespace vastcdc {

// The file `name` in `folder`, which it creates. Throws StateDirUnusable.
[[nodiscard]] std::unique_ptr<CheckpointBackend> OpenFileBackend(const std::string& folder,
                                                                 const std::string& name);

// For reading only. The folder need not exist.
[[nodiscard]] std::unique_ptr<CheckpointBackend> PeekFileBackend(const std::string& folder,
                                                                 const std::string& name);

// Throws StateDirUnusable unless a worker could keep that file. It leaves nothing behind.
void ProbeFileBackend(const std::string& folder, const std::string& name);

}  // namespace vastcdc
