#include "common/db/postgres/client/libpq_options.h"

#include <cstdlib>

#include "common/db/postgres/client/connection.h"
#include "common/db/postgres/client/login.h"
#include "common/db/postgres/client/network.h"

namespace vastcdc::db {
namespace {

// An empty path would mean the default one, in the home folder.
constexpr std::string_view kNoFile = "/dev/null/none";

[[maybe_unused]] const bool environment_forgotten = (ForgetLibpqEnvironment(), true);

}  // namespace

LibpqOptions::LibpqOptions(const ConnectRequest& request) {
  // An empty value means "use PGPASSWORD", except in a connection string. libpq expands only the
  // first dbname as one, so the database's name, which comes second, is always taken literally.
  Add("dbname", "password=''");
  Add("dbname", request.database);
  Add("user", request.user);
  Add("passfile", kNoFile);
  Add("gssencmode", "disable");
  Add("application_name", kApplicationName);
}

LibpqOptions LibpqOptions::Direct(const ConnectRequest& request, const std::string& address,
                                  bool tls) {
  LibpqOptions options(request);
  options.Add("host", request.host);
  options.Add("hostaddr", address);
  options.Add("port", std::to_string(request.port));
  options.Add("password", request.password);
  options.Add("replication", request.replication ? "database" : "");
  options.Add("options", StartupOptions(request));
  options.Add("client_encoding", request.client_encoding);
  options.Add("keepalives_idle", std::to_string(kKeepaliveIdleSeconds));
  options.Add("keepalives_interval", std::to_string(kKeepaliveIntervalSeconds));
  options.Add("keepalives_count", std::to_string(kKeepaliveCount));
  if (!tls) {
    options.Add("sslmode", "disable");
    return options;
  }
  options.Add("sslmode", request.tls_mode.starts_with("verify-") ? request.tls_mode : "require");
  options.AddFile("sslrootcert", request.tls_ca);
  options.AddFile("sslcert", request.tls_cert);
  options.AddFile("sslkey", request.tls_key);
  options.Add("sslcrl", kNoFile);
  return options;
}

LibpqOptions LibpqOptions::Relayed(const ConnectRequest& request, const std::string& host,
                                   std::string_view port) {
  LibpqOptions options(request);
  options.Add("host", host);
  options.Add("port", port);
  options.Add("sslmode", "disable");
  return options;
}

void LibpqOptions::AddFile(const char* keyword, const std::string& content) {
  Add(keyword, content.empty() ? std::string(kNoFile) : files_.emplace_back(content).path());
}

PGconn* LibpqOptions::Start() const {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : options_) {
    keywords.push_back(keyword);
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/1);
}

// NOLINTBEGIN(concurrency-mt-unsafe)
void ForgetLibpqEnvironment() noexcept {
  // These have no keyword.
  for (const char* name : {"PGDATESTYLE", "PGTZ", "PGGEQO", "PGREQUIRESSL"}) unsetenv(name);
  // Asking libpq covers the keywords of later versions too.
  PQconninfoOption* const known = PQconninfoParse("", nullptr);
  for (const auto* option = known; option != nullptr && option->keyword != nullptr; ++option) {
    if (option->envvar != nullptr && std::string_view(option->keyword) != "password") {
      unsetenv(option->envvar);
    }
  }
  PQconninfoFree(known);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace vastcdc::db
