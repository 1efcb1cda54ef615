#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "common/base/clock.h"
#include "common/kube/client.h"

// Leader election with a Lease. It does not fence: a leader that was frozen may act once more
// before it learns that it has been replaced.
namespace vastcdc::kube {

struct Election {
  ObjectKey lease;
  // Unique among live candidates. With the pod's name, a restarted container need not wait.
  std::string identity;
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;  // The rest of the lease is the time that work has to stop.
  Duration retry_period = 2s;
};

// Waits for the lease, and runs `work` on this thread while another renews it. The token given to
// `work` is stopped by `stop` or by losing the lease, which is released only after `work` returns.
// Returns false if the lease was lost. Needs get, create and update on the Lease.
bool RunAsLeader(Client& client, const Election& election, const std::stop_token& stop,
                 const std::function<void(const std::stop_token&)>& work);

// The election's rules, with no I/O.
class Candidate {
 public:
  explicit Candidate(Election election) : election_(std::move(election)) {}

  // The Lease to write in order to take or keep the lead, or nothing while another has it.
  // `lease` is null if there is none.
  [[nodiscard]] std::optional<Json> Bid(const Json& lease, Instant now, WallTime wall);

 private:
  Election election_;
  std::string seen_version_;
  // By our own clock, from when we saw the Lease change: the rival's clock may be wrong.
  Instant rival_until_;
};

}  // namespace vastcdc::kube
