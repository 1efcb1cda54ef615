#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"

struct st_mysql;      // NOLINT(readability-identifier-naming): libmariadb's name
struct st_mysql_res;  // NOLINT(readability-identifier-naming): libmariadb's name

namespace vastcdc::mysql {

using Row = std::vector<std::string>;  // NULL is empty.
using Rows = std::vector<Row>;
using RawRow = std::span<const std::optional<std::string_view>>;

// What the server or its client library has refused.
class ServerError : public Error {
 public:
  ServerError(const Cause& cause, unsigned code, std::string_view text)
      : Error(cause, "{} (error {})", text, code), code_(code) {}

  [[nodiscard]] unsigned code() const { return code_; }

 private:
  unsigned code_;
};

// All that it takes to log in to one server.
struct Login {
  Endpoint endpoint;
  std::string user;
  std::string password;
  std::string tls_mode;
  std::string ca;  // This and the next two: PEM.
  std::string cert;
  std::string key;
};

// One session, in UTC and UTF-8, for one thread. A stop ends any wait but that for the login.
class Connection {
 public:
  // `timeout` is how long the server may be silent.
  Connection(const Login& login, WaitContext wait, Duration timeout);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Rows Query(const std::string& sql);
  // Empty if there is no row.
  std::string QueryValue(const std::string& sql);

  // For a result of any size. Its rows come from NextRow, and must be read before another query.
  void StartQuery(const std::string& sql);
  // It lasts until the next call. Empty after the last.
  [[nodiscard]] RawRow NextRow();
  [[nodiscard]] bool reading() const { return result_ != nullptr; }

  // For the commands of replication, whose answer is a series of packets.
  void SendCommand(std::uint8_t command, std::string_view arguments);
  // It lasts until the next call.
  [[nodiscard]] std::string_view ReadPacket();

  // Ends the session, and any wait in it. From any thread.
  void Abort() const;
  [[nodiscard]] bool encrypted() const;

 private:
  struct Close {
    void operator()(st_mysql* handle) const;
  };

  void Connect(const Login& login);
  [[noreturn]] void Fail() const;

  const WaitContext wait_;
  const Duration timeout_;
  std::unique_ptr<st_mysql, Close> handle_;
  UniqueFd socket_;  // A duplicate, since the library closes its own at any error.
  st_mysql_res* result_ = nullptr;
  std::vector<std::optional<std::string_view>> row_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

[[nodiscard]] std::string QuoteName(std::string_view name);
[[nodiscard]] std::string QuoteName(const TableName& name);
// It means the same in every SQL mode.
[[nodiscard]] std::string TextLiteral(std::string_view text, std::string_view charset = "utf8mb4");

}  // namespace vastcdc::mysql
