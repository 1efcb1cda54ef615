#pragma once

#include <libpq-fe.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/file.h"
#include "common/db/postgres/client/connect_request.h"

namespace vastcdc::db {

// The keywords of one try at connecting. They leave libpq nothing to look up in the environment or
// the home folder: an operator must not offer its own credentials to a host that a tenant names.
class LibpqOptions {
 public:
  // `address` is numeric. libpq is left no choice about TLS, since it would log in twice.
  [[nodiscard]] static LibpqOptions Direct(const ConnectRequest& request,
                                           const std::string& address, bool tls);
  [[nodiscard]] static LibpqOptions Relayed(const ConnectRequest& request, const std::string& host,
                                            std::string_view port);

  // The options must live until the connection is made, since they hold its PEM files.
  [[nodiscard]] PGconn* Start() const;

 private:
  explicit LibpqOptions(const ConnectRequest& request);
  void Add(const char* keyword, std::string_view value) { options_.emplace_back(keyword, value); }
  void AddFile(const char* keyword, const std::string& content);

  std::vector<std::pair<const char*, std::string>> options_;
  std::vector<MemoryFile> files_;
};

// Unsets the variables that libpq would read in spite of those keywords. It runs before main(),
// while there is one thread. PGPASSWORD stays, so that a manifest can name it.
void ForgetLibpqEnvironment() noexcept;

}  // namespace vastcdc::db
