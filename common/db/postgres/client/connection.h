#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/clock.h"
#include "common/base/wait_context.h"
#include "common/base/waker.h"
#include "common/db/postgres/client/connect_request.h"

namespace vastcdc::db {

// A NULL reads as the empty string, which is also how A-mode databases store one.
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;
// Gets a row whose values last for the call. Nothing stands for NULL.
using RowHandler = std::function<void(std::span<const std::optional<std::string_view>>)>;

// The application_name of every connection.
inline constexpr std::string_view kApplicationName = "vastcdc";

// One logged-in libpq connection, for one thread at a time. No call blocks past its deadline
// (DatabaseSilent) or a request to stop (Interrupted); after either, discard the connection.
// Failures throw the causes of causes.h.
class Connection {
 public:
  Connection(const ConnectRequest& request, const WaitContext& wait);
  ~Connection();

  // Without parameters it uses the simple protocol, which a replication connection requires,
  // and returns the rows of the last statement that had any.
  Rows Query(const std::string& sql, const std::vector<std::string>& parameters = {},
             Duration timeout = 30s);

  // Holds one row at a time. If `handler` throws, discard the connection.
  void ForEachRow(const std::string& sql, Duration timeout, const RowHandler& handler);

  // The same for the next rows of a cursor. `count` is not zero.
  void Execute(const std::string& cursor, std::uint32_t count, Duration timeout,
               const RowHandler& handler);
  // Whether the server may still be working on a statement whose answer was given up.
  [[nodiscard]] bool busy() const;

  // As LimitWindowIfNear.
  bool LimitWindow();

  // Runs START_REPLICATION. The calls below are valid from then on, and ignore a stop, so that a
  // last position can be confirmed during shutdown.
  void StartStream(const std::string& command);
  // Waits for bytes, `waker` or the timeout, and reads what has arrived. True if bytes arrived.
  bool Receive(Duration timeout, const Waker& waker);
  // The next whole frame already received, valid until the next call of either. It never touches
  // the socket. The end of the stream throws.
  std::optional<std::string_view> NextFrame();
  // Hands over that frame, without a copy if it is large.
  [[nodiscard]] std::string ReleaseFrame();
  // The size of a large frame that has begun to arrive, or zero.
  [[nodiscard]] std::size_t awaited_bytes() const;
  // Never blocks: what the socket does not take now goes out with a later call.
  void SendFrame(std::string_view frame);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vastcdc::db
