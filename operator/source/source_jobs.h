#pragma once

#include <stop_token>

#include "common/db/postgres/client/login_gate.h"
#include "common/kube/client.h"
#include "operator/source/job.h"

namespace vastcdc::op {

// All that the operator does in databases. Each job has a connection of its own. Thread-safe.
class SourceJobs {
 public:
  // Both must outlive it.
  SourceJobs(kube::Client& client, Claims& claims) : client_(client), claims_(claims) {}

  // A failure is in the result.
  [[nodiscard]] JobResult Run(const JobRequest& request, const std::stop_token& stop);

 private:
  kube::Client& client_;
  Claims& claims_;
  db::LoginGate gate_;
};

}  // namespace vastcdc::op
