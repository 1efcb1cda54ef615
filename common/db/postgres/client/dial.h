#pragma once

#include <memory>

#include "common/db/postgres/client/connect_request.h"
#include "common/db/postgres/client/libpq_link.h"
#include "common/db/postgres/client/network.h"

namespace vastcdc::db {

// Connects and logs in. It may try several addresses, with and without TLS, directly and through
// the relay, but nothing more once the password has been used: failures lock an openGauss account.
[[nodiscard]] std::unique_ptr<LibpqLink> Dial(const ConnectRequest& request,
                                              const StopSignal& stop);

}  // namespace vastcdc::db
