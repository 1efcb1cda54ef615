#include "common/db/postgres/client/connection.h"

#include "common/db/causes.h"
#include "common/db/postgres/client/copy_stream.h"
#include "common/db/postgres/client/dial.h"
#include "common/db/postgres/client/row_reader.h"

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

bool IsCopy(ExecStatusType status) {
  return status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
}

}  // namespace

struct Connection::State {
  State(const ConnectRequest& request, const WaitContext& wait)
      : stop(wait), link(Dial(request, stop)) {}

  void RequireIdle() const {
    stop.Check(Instant::max(), kAwaited);
    if (!busy()) return;
    if (link->broken()) throw link->Failure();
    throw Error(kDatabaseError, "the answer to an earlier statement was given up");
  }

  [[nodiscard]] bool busy() const {
    return (row_reader && row_reader->busy()) || PQtransactionStatus(link->get()) == PQTRANS_ACTIVE;
  }

  RowReader& IdleRowReader() {
    RequireIdle();
    return row_reader ? *row_reader : row_reader.emplace(*link);
  }

  void ReadRows(Instant deadline, const RowHandler& handler) {
    while (!row_reader->Take(handler)) {
      stop.Check(deadline, kAwaited);
      stop.Watch(deadline, [&] { return row_reader->Receive(deadline, stop.waker()); });
    }
  }

  void Send(const std::string& sql, const std::vector<std::string>& parameters) const {
    RequireIdle();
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
      const short ready = stop.Watch(deadline, [&] {
        return link->Wait(flushed ? POLLIN : POLLIN | POLLOUT, deadline, stop.waker());
      });
      if ((ready & POLLIN) != 0) link->Read();
      if (!flushed) flushed = link->Flush();
    }
    return {PQgetResult(link->get()), PQclear};
  }

  // Reads to the end of the answer even after an error, so that the connection stays usable.
  [[nodiscard]] Rows Collect(Instant deadline) const {
    Rows rows;
    std::optional<Error> failure;
    while (!failure || !link->broken()) {
      const Result result = NextResultAfter(failure, deadline);
      if (!result) break;
      const ExecStatusType status = PQresultStatus(result.get());
      if (IsCopy(status)) throw Error(kInternalError, "COPY cannot be run as a query");
      if (PQntuples(result.get()) > 0) rows = RowsOf(result.get());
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

  StopSignal stop;
  std::unique_ptr<LibpqLink> link;
  std::optional<RowReader> row_reader;
  std::optional<CopyStream> stream;
};

Connection::Connection(const ConnectRequest& request, const WaitContext& wait)
    : state_(std::make_unique<State>(request, wait)) {}

Connection::~Connection() = default;

Rows Connection::Query(const std::string& sql, const std::vector<std::string>& parameters,
                       Duration timeout) {
  state_->Send(sql, parameters);
  return state_->Collect(Now() + timeout);
}

void Connection::ForEachRow(const std::string& sql, Duration timeout, const RowHandler& handler) {
  state_->IdleRowReader().Query(sql);
  state_->ReadRows(Now() + timeout, handler);
}

void Connection::Execute(const std::string& cursor, std::uint32_t count, Duration timeout,
                         const RowHandler& handler) {
  state_->IdleRowReader().Execute(cursor, count);
  state_->ReadRows(Now() + timeout, handler);
}

bool Connection::busy() const { return state_->busy(); }

bool Connection::LimitWindow() { return LimitWindowIfNear(state_->link->server_socket()); }

void Connection::StartStream(const std::string& command) {
  const Instant deadline = Now() + kStartStreamTimeout;
  state_->stop.Check(deadline, kAwaited);
  CopyStream& stream = state_->stream.emplace(*state_->link, command);
  while (!stream.HasStarted()) {
    state_->stop.Check(deadline, kAwaited);
    state_->stop.Watch(deadline, [&] { return stream.Receive(deadline, state_->stop.waker()); });
  }
}

bool Connection::Receive(Duration timeout, const Waker& waker) {
  return state_->stream->Receive(Now() + timeout, waker);
}

std::optional<std::string_view> Connection::NextFrame() { return state_->stream->NextFrame(); }

std::string Connection::ReleaseFrame() { return state_->stream->ReleaseFrame(); }

std::size_t Connection::awaited_bytes() const { return state_->stream->awaited_bytes(); }

void Connection::SendFrame(std::string_view frame) { state_->stream->SendFrame(frame); }

}  // namespace vastcdc::db
