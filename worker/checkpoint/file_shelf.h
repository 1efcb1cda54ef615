#pragma once

#include <memory>
#include <string>

#include "worker/checkpoint/shelf.h"

namespace vastcdc {

// The file `name` in `folder`, which it creates. Throws StateDirUnusable.
[[nodiscard]] std::unique_ptr<Shelf> OpenFileShelf(const std::string& folder,
                                                   const std::string& name);

}  // namespace vastcdc
