#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/db/mysql/client/connection.h"

namespace vastcdc::mysql {

// The server that a pipeline reads, as it was at the login. Immutable.
class Server {
 public:
  // Of several hosts, it takes the first that is not read-only. `session` gets the connection.
  Server(const SourceSpec& source, const SecretReader& secrets, const WaitContext& wait,
         std::unique_ptr<Connection>& session);

  [[nodiscard]] std::unique_ptr<Connection> Connect(const WaitContext& wait,
                                                    Duration timeout = 1min) const;

  // A global variable. Empty if it has none of that name.
  [[nodiscard]] std::string Setting(const std::string& name) const;
  [[nodiscard]] bool is_mariadb() const { return is_mariadb_; }
  // Such as 80402.
  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] bool has_gtids() const { return is_mariadb_ || Setting("gtid_mode") == "ON"; }

 private:
  void ReadSettings(Connection& session);

  Login login_;
  std::map<std::string, std::string> settings_;
  bool is_mariadb_ = false;
  int version_ = 0;
};

// A server with a session.
struct Database {
  Database(const SourceSpec& source, const SecretReader& secrets, const WaitContext& wait)
      : server(std::make_shared<const Server>(source, secrets, wait, session)) {}

  std::unique_ptr<Connection> session;
  std::shared_ptr<const Server> server;
};

}  // namespace vastcdc::mysql
