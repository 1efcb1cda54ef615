#pragma once

#include <libpq-fe.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/base/error.h"
#include "common/db/postgres/client/libpq_options.h"
#include "common/db/postgres/client/relay.h"

namespace vastcdc::db {

// The parts of a notice or an error.
struct ServerReport {
  std::string_view severity;
  std::string_view sqlstate;
  std::string_view message;
  std::string_view routine;
};

// A PGconn, the relay behind it if it has one, and the waiting that keeps both moving.
class LibpqLink {
 public:
  // Begins to connect.
  explicit LibpqLink(const LibpqOptions& options);
  LibpqLink(const LibpqLink&) = delete;
  LibpqLink& operator=(const LibpqLink&) = delete;
  ~LibpqLink();

  void Attach(std::unique_ptr<Relay> relay) { relay_ = std::move(relay); }

  // Returns those of `events` that libpq's socket is ready for; none at the deadline or on `waker`.
  short Wait(short events, Instant deadline, const Waker& waker);
  // Sends what the socket takes now. True if nothing is left.
  bool Flush();
  // Reads what has arrived. After a failure, what came before it can still be taken from libpq.
  void Read();

  // These two pass libpq by, so it must be idle. They never wait, and return how many bytes moved.
  // Only reading finds the link broken, since the server's last words may still be on their way.
  [[nodiscard]] std::size_t ReadBytes(std::span<char> into);
  [[nodiscard]] std::size_t WriteBytes(std::string_view bytes);
  void Note(const ServerReport& notice);

  [[nodiscard]] bool broken() const { return broken_ || PQstatus(get()) == CONNECTION_BAD; }
  // The error that a result reports, or without one, why the connection broke.
  [[nodiscard]] Error Failure(const PGresult* result = nullptr) const;
  [[nodiscard]] PGconn* get() const { return connection_.get(); }
  [[nodiscard]] int server_socket() const {
    return relay_ ? relay_->server_socket() : PQsocket(get());
  }

 private:
  static void OnNotice(void* link, const PGresult* notice);
  [[nodiscard]] SSL* tls() const;
  [[nodiscard]] bool HasInput() const;

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
  std::unique_ptr<Relay> relay_;
  std::optional<Error> farewell_;  // An error that the server sent between statements.
  std::string break_reason_;       // If ReadBytes found the break.
  bool broken_ = false;
  int doublings_ = 0;  // Of libpq's input buffer.
};

}  // namespace vastcdc::db
