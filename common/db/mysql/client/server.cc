#include "common/db/mysql/client/server.h"

#include "common/base/text.h"
#include "common/db/causes.h"

namespace vastcdc::mysql {

Server::Server(const SourceSpec& source, const SecretReader& secrets, const WaitContext& wait,
               std::unique_ptr<Connection>& session)
    : login_{.user = source.user,
             .password = ReadSecret(secrets, source.password),
             .tls_mode = source.tls_mode,
             .ca = ReadSecret(secrets, source.tls.ca),
             .cert = ReadSecret(secrets, source.tls.cert),
             .key = ReadSecret(secrets, source.tls.key)} {
  const bool has_choice = source.endpoints.size() > 1;
  std::vector<std::string> refusals;
  for (const Endpoint& endpoint : source.endpoints) {
    login_.endpoint = endpoint;
    std::string why = "it is read-only";
    try {
      session = Connect(wait);
      ReadSettings(*session);
      if (!has_choice || Setting("read_only") == "OFF") return;
    } catch (const Error& error) {
      if (!has_choice || error.cause() != db::kDatabaseUnreachable) throw;
      why = error.detail();
    }
    refusals.push_back(fmt::format("{}:{}: {}", endpoint.host, endpoint.port, why));
  }
  throw Error(db::kDatabaseUnreachable, "no host is the primary. {}", Join(refusals, "; "));
}

std::unique_ptr<Connection> Server::Connect(const WaitContext& wait, Duration timeout) const {
  return std::make_unique<Connection>(login_, wait, timeout);
}

std::string Server::Setting(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second;
}

void Server::ReadSettings(Connection& session) {
  settings_.clear();
  for (const Row& row : session.Query("SHOW GLOBAL VARIABLES")) settings_[row.at(0)] = row.at(1);
  const std::string text = Setting("version");
  is_mariadb_ = Contains(text, "MariaDB");
  const std::string numbers = text.substr(0, text.find_first_not_of("0123456789."));
  std::vector<std::string_view> parts = Split(numbers, '.');
  parts.resize(3);
  version_ = 0;
  for (const std::string_view part : parts) {
    version_ = version_ * 100 + ParseInteger<std::uint8_t>(part).value_or(0);
  }
}

}  // namespace vastcdc::mysql
