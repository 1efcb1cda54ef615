#include "common/db/connection.h"

#include "common/db/causes.h"
#include "common/db/dial.h"

namespace vastcdc::db {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

constexpr Duration kStartStreamTimeout = 30s;
constexpr std::string_view kAwaited = "the answer to a statement";

Rows RowsOf(const PGresult* result) {
  Rows rows(PQntuples(result));
  const int columns = PQnfields(result);
  for (int r = 0; r < PQntuples(result); ++r) {
    rows[r].reserve(columns);
    for (int c = 0; c < columns; ++c) {
      rows[r].emplace_back(PQgetvalue(result, r, c), PQgetlength(result, r, c));
    }
  }
  return rows;
}

void ReadSingleRow(const PGresult* result, std::vector<std::optional<std::string_view>>& values) {
  values.assign(PQnfields(result), std::nullopt);
  for (int c = 0; c < PQnfields(result); ++c) {
    if (PQgetisnull(result, 0, c) != 0) continue;
    values[c].emplace(PQgetvalue(result, 0, c), PQgetlength(result, 0, c));
  }
}

bool IsCopy(ExecStatusType status) {
  return status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
}

}  // namespace

struct Connection::State {
  State(const ConnectRequest& request, std::stop_token token)
      : stop(std::move(token)), link(Dial(request, stop)) {}

  void Send(const std::string& sql, const std::vector<std::string>& parameters) const {
    stop.Check(Instant::max(), kAwaited);
    std::vector<const char*> values;
    values.reserve(parameters.size());
    for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
    const int sent = values.empty() ? PQsendQuery(link->get(), sql.c_str())
                                    : PQsendQueryParams(link->get(), sql.c_str(),
                                                        static_cast<int>(values.size()), nullptr,
                                                        values.data(), nullptr, nullptr, 0);
    if (sent == 0) throw link->Failure();
  }

  // Null after the last.
  [[nodiscard]] Result NextResult(Instant deadline) const {
    bool flushed = link->Flush();
    while (PQisBusy(link->get()) != 0) {
      if (link->broken()) throw link->Failure();
      stop.Check(deadline, kAwaited);
      const short ready = link->Wait(flushed ? POLLIN : POLLIN | POLLOUT, deadline, stop.waker());
      if ((ready & POLLIN) != 0) link->Read();
      if (!flushed) flushed = link->Flush();
    }
    return {PQgetResult(link->get()), PQclear};
  }

  // Reads to the end of the answer even after an error, so that the connection stays usable.
  // Returns nothing if a stream has begun.
  [[nodiscard]] std::optional<Rows> Collect(Instant deadline,
                                            const RowHandler& handler = {}) const {
    Rows rows;
    std::vector<std::optional<std::string_view>> values;
    std::optional<Error> failure;
    while (!failure || !link->broken()) {
      const Result result = NextResultAfter(failure, deadline);
      if (!result) break;
      const ExecStatusType status = PQresultStatus(result.get());
      if (status == PGRES_COPY_BOTH) return std::nullopt;
      if (IsCopy(status)) throw Error(kInternalError, "COPY cannot be run as a query");
      if (status == PGRES_SINGLE_TUPLE) {
        ReadSingleRow(result.get(), values);
        handler(values);
      } else if (PQntuples(result.get()) > 0) {
        rows = RowsOf(result.get());
      }
      if ((status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) && !failure) {
        failure = link->Failure(result.get());
      }
    }
    if (failure) throw Error(*failure);
    return rows;
  }

  // The server often hangs up after an error, and then the error is the better explanation.
  [[nodiscard]] Result NextResultAfter(const std::optional<Error>& failure,
                                       Instant deadline) const {
    try {
      return NextResult(deadline);
    } catch (const Error&) {
      if (failure && link->broken()) throw Error(*failure);
      throw;
    }
  }

  [[noreturn]] void ThrowEndOfStream() {
    if (!stream_end) stream_end = WhyStreamEnded();
    throw Error(*stream_end);
  }

  [[nodiscard]] Error WhyStreamEnded() const {
    if (PQisBusy(link->get()) == 0) {
      const Result result(PQgetResult(link->get()), PQclear);
      if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
        return link->Failure(result.get());
      }
    }
    if (link->broken()) return link->Failure();
    return {kDatabaseUnreachable, "the server ended the stream, as it does when it shuts down"};
  }

  StopSignal stop;
  std::unique_ptr<LibpqLink> link;
  std::unique_ptr<char, decltype(&PQfreemem)> frame{nullptr, PQfreemem};
  bool stream_flushed = true;
  bool break_announced = false;
  std::optional<Error> stream_end;
};

Connection::Connection(const ConnectRequest& request, std::stop_token stop)
    : state_(std::make_unique<State>(request, std::move(stop))) {}

Connection::~Connection() = default;

Rows Connection::Query(const std::string& sql, const std::vector<std::string>& parameters,
                       Duration timeout) {
  state_->Send(sql, parameters);
  std::optional<Rows> rows = state_->Collect(Now() + timeout);
  if (!rows) throw Error(kInternalError, "a query started a stream");
  return *std::move(rows);
}

void Connection::ForEachRow(const std::string& sql, Duration timeout, const RowHandler& handler) {
  state_->Send(sql, {});
  if (PQsetSingleRowMode(state_->link->get()) == 0 || !state_->Collect(Now() + timeout, handler)) {
    throw Error(kInternalError, "the rows of a query cannot be read one by one");
  }
}

void Connection::StartStream(const std::string& command) {
  state_->Send(command, {});
  if (state_->Collect(Now() + kStartStreamTimeout)) {
    throw Error(kBadMessage, "the server did not start a stream");
  }
}

bool Connection::Receive(Duration timeout, const Waker& waker) {
  LibpqLink& link = *state_->link;
  const Instant deadline = Now() + timeout;
  while (!link.broken()) {
    const short ready =
        link.Wait(state_->stream_flushed ? POLLIN : POLLIN | POLLOUT, deadline, waker);
    if (ready == 0) return false;
    if ((ready & POLLOUT) != 0) state_->stream_flushed = link.Flush();
    if ((ready & POLLIN) == 0) continue;
    link.Read();
    if (!link.broken()) return true;
  }
  // The frames and the error that came before the break are for NextFrame, which gets one chance.
  if (std::exchange(state_->break_announced, true)) state_->ThrowEndOfStream();
  return true;
}

std::optional<std::string_view> Connection::NextFrame() {
  char* bytes = nullptr;
  const int size = PQgetCopyData(state_->link->get(), &bytes, /*async=*/1);
  state_->frame.reset(bytes);
  if (size > 0) return std::string_view(bytes, size);
  if (size < 0 || state_->link->broken()) state_->ThrowEndOfStream();
  return std::nullopt;
}

void Connection::SendFrame(std::string_view frame) {
  LibpqLink& link = *state_->link;
  // A failure here means that the stream has ended, and only reading can tell why.
  if (state_->stream_end) state_->ThrowEndOfStream();
  if (link.broken()) return;
  PQputCopyData(link.get(), frame.data(), static_cast<int>(frame.size()));
  state_->stream_flushed = link.Flush();
}

}  // namespace vastcdc::db
