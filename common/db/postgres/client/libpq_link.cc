#include "common/db/postgres/client/libpq_link.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/base/log.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {
namespace {

constexpr int kMostDoublings = 6;  // From 16 KiB to 1 MiB.
constexpr int kBacklogBytes = 32 << 10;
constexpr std::uint64_t kTlsBytesPerRead = std::uint64_t{256} * 1024;

std::string_view Field(const PGresult* result, int field) {
  const char* value = PQresultErrorField(result, field);
  return value == nullptr ? "" : value;
}

int UnreadBytes(int socket) {
  int count = 0;
  return ioctl(socket, FIONREAD, &count) == 0 ? count : 0;
}

bool WouldBlock(int code) { return code == EAGAIN || code == EINTR; }

bool TlsWouldBlock(const SSL* session) {
  const int code = SSL_get_error(session, 0);
  return code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE;
}

}  // namespace

LibpqLink::LibpqLink(const LibpqOptions& options) : connection_(options.Start(), PQfinish) {
  if (!connection_) throw Error(kInternalError, "libpq is out of memory");
  // The only way to learn the SQLSTATE of a failed login.
  PQsetErrorVerbosity(get(), PQERRORS_VERBOSE);
  PQsetNoticeReceiver(get(), OnNotice, this);
}

// NOLINTNEXTLINE(bugprone-exception-escape): Pump throws only before libpq has connected.
LibpqLink::~LibpqLink() {
  const bool connected = PQstatus(get()) == CONNECTION_OK;
  // PQfinish says goodbye, and may wait for room to do so unless libpq is told not to.
  if (connected) PQsetnonblocking(get(), 1);
  connection_.reset();
  if (relay_ && connected) relay_->Pump();
}

short LibpqLink::Wait(short events, Instant deadline, const Waker& waker) {
  // What OpenSSL has decrypted already does not make the socket readable.
  if (const SSL* session = tls(); (events & POLLIN) != 0 && session && SSL_pending(session) > 0) {
    return POLLIN;
  }
  std::array<pollfd, 4> fds{{{PQsocket(get()), events, 0}, {waker.fd(), POLLIN, 0}}};
  const std::span<pollfd> polled(fds.data(), relay_ ? 4 : 2);
  while (true) {
    if (relay_) std::ranges::copy(relay_->Interests(), fds.begin() + 2);
    if (!PollUntil(polled, deadline)) return 0;
    if (relay_ && (fds[2].revents != 0 || fds[3].revents != 0)) {
      relay_->Pump();
      PollUntil(polled.first(1), Instant());
    }
    if ((fds[0].revents & ~events) != 0) return events;  // libpq finds out which error it is.
    if (fds[0].revents != 0 || fds[1].revents != 0 || Now() >= deadline) return fds[0].revents;
  }
}

bool LibpqLink::Flush() {
  const int result = PQflush(get());
  if (result < 0) broken_ = true;
  if (relay_) relay_->Pump();
  return result <= 0;
}

void LibpqLink::Read() {
  const auto consume = [&] { return !(broken_ = broken_ || PQconsumeInput(get()) == 0); };
  const SSL* session = tls();
  if (session == nullptr) {
    // A second read doubles libpq's buffer, which a server that stays ahead would do without end.
    if (consume() && doublings_ < kMostDoublings && UnreadBytes(PQsocket(get())) > kBacklogBytes) {
      ++doublings_;
      consume();
    }
    return;
  }
  // libpq reads one TLS record a call, and a walsender makes a record of each message.
  const auto received = [&] { return BIO_number_read(SSL_get_rbio(session)); };
  const std::uint64_t limit = received() + kTlsBytesPerRead;
  while (consume() && received() < limit && HasInput()) {
  }
}

std::size_t LibpqLink::ReadBytes(std::span<char> into) {
  if (into.empty()) return 0;
  constexpr std::string_view kClosed = "the server closed the connection unexpectedly";
  SSL* session = tls();
  std::size_t total = 0;
  if (session == nullptr) {
    const ssize_t count = recv(PQsocket(get()), into.data(), into.size(), MSG_DONTWAIT);
    if (count > 0) return count;
    if (count == 0 || !WouldBlock(errno)) break_reason_ = count == 0 ? kClosed : ErrnoText(errno);
  } else {
    // OpenSSL reads one record a call, and a walsender makes a record of each message.
    ERR_clear_error();
    std::size_t count = 0;
    while (SSL_read_ex(session, &into[total], into.size() - total, &count) == 1) {
      total += count;
      if (total == into.size()) return total;
    }
    if (!TlsWouldBlock(session)) break_reason_ = "the TLS connection to the server broke";
  }
  broken_ = broken_ || !break_reason_.empty();
  return total;
}

std::size_t LibpqLink::WriteBytes(std::string_view bytes) {
  std::size_t count = 0;
  bool failed = false;
  if (SSL* session = tls()) {
    ERR_clear_error();
    failed =
        SSL_write_ex(session, &bytes.front(), bytes.size(), &count) != 1 && !TlsWouldBlock(session);
  } else {
    const ssize_t sent =
        send(PQsocket(get()), &bytes.front(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    failed = sent < 0 && !WouldBlock(errno);
    count = std::max<ssize_t>(sent, 0);
  }
  if (relay_) relay_->Pump();
  return failed ? bytes.size() : count;
}

Error LibpqLink::Failure(const PGresult* result) const {
  if (const std::string_view sqlstate = Field(result, PG_DIAG_SQLSTATE); !sqlstate.empty()) {
    return ServerError(sqlstate, Field(result, PG_DIAG_MESSAGE_PRIMARY));
  }
  if (farewell_) return *farewell_;
  if (relay_ && !relay_->failure().empty()) return {kDatabaseUnreachable, "{}", relay_->failure()};
  if (!break_reason_.empty()) return {kDatabaseUnreachable, "{}", break_reason_};
  const ConnectFailure said = ConnectFailure::Parse(PQerrorMessage(get()));
  return {broken() ? kDatabaseUnreachable : kDatabaseError, "{}",
          SafeMessage(said.sqlstate, said.message)};
}

void LibpqLink::OnNotice(void* link, const PGresult* notice) {
  // openGauss sends only the severity that may be translated.
  std::string_view severity = Field(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
  if (severity.empty()) severity = Field(notice, PG_DIAG_SEVERITY);
  static_cast<LibpqLink*>(link)->Note(
      {severity, Field(notice, PG_DIAG_SQLSTATE), Field(notice, PG_DIAG_MESSAGE_PRIMARY)});
}

void LibpqLink::Note(const ServerReport& notice) {
  const auto& [severity, sqlstate, message, routine] = notice;
  const bool fatal = severity == "FATAL" || severity == "PANIC";
  if (fatal) farewell_ = ServerError(sqlstate, message);
  const bool quiet = fatal || severity == "NOTICE" || IsHarmlessNotice(sqlstate, message);
  log::Write(quiet ? log::Level::kDebug : log::Level::kWarn,
             "The database says: " + SafeMessage(sqlstate, message));
}

SSL* LibpqLink::tls() const { return static_cast<SSL*>(PQsslStruct(get(), "OpenSSL")); }

bool LibpqLink::HasInput() const { return UnreadBytes(PQsocket(get())) > 0; }

}  // namespace vastcdc::db
