#pragma once

#include <string>
#include <vector>

#include "common/base/checklist.h"

namespace vastcdc {

// All that a pipeline needs of one server's administrator, from its manifest alone.
struct SetupScript {
  struct Request {
    std::string text;
    std::vector<Fix> fixes;
  };

  std::string title;
  std::vector<Request> requests;
};

}  // namespace vastcdc
