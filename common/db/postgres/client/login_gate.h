#pragma once

#include <map>
#include <mutex>
#include <string>

#include "common/base/backoff.h"
#include "common/base/clock.h"
#include "common/db/postgres/client/connect_request.h"

namespace vastcdc::db {

// Keeps a rejected password from being tried again soon, because ten failures lock an openGauss
// account. A changed password passes at once. Keep one for the life of the process; thread-safe.
class LoginGate {
 public:
  // Throws LoginRejected while the request's password must wait.
  void Admit(const ConnectRequest& request, Instant now);
  void Rejected(const ConnectRequest& request, Instant now);
  void Accepted(const ConnectRequest& request);

 private:
  struct Wait {
    Backoff backoff{2min, 6h};
    Instant until;
  };

  std::mutex mutex_;
  std::map<std::string, Wait> waits_;  // By a hash of server, user and password.
};

}  // namespace vastcdc::db
