#pragma once

#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "common/db/postgres/admin/statements.h"
#include "common/spec/pipeline.h"

// All that a pipeline needs of the DBA and of Kafka's administrator, from its manifest alone.
namespace vastcdc::check {

struct Ticket {
  struct Request {
    std::string text;
    std::vector<Fix> fixes;
  };

  std::string title;
  std::vector<Request> requests;
};

[[nodiscard]] Ticket DatabaseTicket(const Pipeline& pipeline, db::Family family);
// Throws UnknownTimeZone.
[[nodiscard]] Ticket KafkaTicket(const Pipeline& pipeline);

}  // namespace vastcdc::check
