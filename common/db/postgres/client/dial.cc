#include "common/db/postgres/client/dial.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <set>

#include "common/db/causes.h"
#include "common/db/postgres/client/classify.h"
#include "common/db/postgres/client/login.h"

namespace vastcdc::db {
namespace {

using Link = std::unique_ptr<LibpqLink>;

constexpr std::string_view kSslRequest("\x00\x00\x00\x08\x04\xd2\x16\x2f", 8);

// The logins that needed the relay last time. A challenge that libpq abandons does not count
// toward openGauss's lockout, but it is audited as a failed login, so it should not be repeated.
class RelayedLogins {
 public:
  static RelayedLogins& Instance() {
    static auto* const instance =
        new RelayedLogins;  // Threads may connect while the process exits.
    return *instance;
  }
  bool Has(const std::string& login) {
    const std::scoped_lock lock(mutex_);
    return logins_.contains(login);
  }
  void Add(const std::string& login) {
    const std::scoped_lock lock(mutex_);
    if (logins_.size() >= kLimit) logins_.clear();
    logins_.insert(login);
  }
  void Remove(const std::string& login) {
    const std::scoped_lock lock(mutex_);
    logins_.erase(login);
  }

 private:
  static constexpr std::size_t kLimit = 4096;
  std::mutex mutex_;
  std::set<std::string> logins_;
};

void Validate(const ConnectRequest& request) {
  if (request.host.empty() || request.host.starts_with('@') ||
      request.host.find_first_of("/, ") != std::string::npos) {
    throw Error(kInvalidSource, "the host must be one host name or IP address");
  }
  if (request.port == 0 || request.database.empty() || request.user.empty()) {
    throw Error(kInvalidSource, "the port, the database and the user must be set");
  }
  // It would cut a value short, or add a parameter to the start-up packet.
  if ((request.host + request.database + request.user + request.password + request.client_encoding +
       StartupOptions(request))
          .find('\0') != std::string::npos) {
    throw Error(kInvalidSource, "a name, a setting or the password holds a NUL character");
  }
  constexpr auto kModes = std::to_array<std::string_view>(
      {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"});
  if (std::ranges::find(kModes, request.tls_mode) == kModes.end()) {
    throw Error(kInvalidSource, "there is no TLS mode \"{}\"", request.tls_mode);
  }
}

class Dialer {
 public:
  Dialer(const ConnectRequest& request, const StopSignal& stop)
      : request_(request), stop_(stop), deadline_(Now() + request.timeout) {
    // Also for a direct login: under `prefer`, a damaged key must not quietly mean no TLS.
    if (request.tls_mode != "disable") tls_.emplace(request);
  }

  Link TryEachAddress() {
    const std::vector<std::string> addresses = Resolve(request_.host, deadline_, stop_);
    for (std::size_t i = 0;; ++i) {
      const auto left = static_cast<int>(addresses.size() - i);
      address_ = addresses[i];
      // An address that drops packets must leave time for the others.
      tcp_deadline_ = Now() + (deadline_ - Now()) / left;
      try {
        return TryEachTransport();
      } catch (const Error& error) {
        if (left == 1 || reached_ || error.cause() == kInterrupted) throw;
      }
    }
  }

 private:
  Link TryEachTransport() {
    const std::string& mode = request_.tls_mode;
    const bool tls_first = mode != "disable" && mode != "allow";
    std::optional<Error> first;
    try {
      return TryEachRoute(tls_first);
    } catch (const Error& error) {
      if ((mode != "prefer" && mode != "allow") || !OtherTransportMayWork(error)) throw;
      if (!lacks_tls_) first = error;
    }
    try {
      return TryEachRoute(!tls_first);
    } catch (const Error& error) {
      // That the server will not have it this way either says less than the first refusal did.
      if (first && (lacks_tls_ || error.cause() == kHostNotAllowed)) throw Error(*first);
      throw;
    }
  }

  [[nodiscard]] bool OtherTransportMayWork(const Error& error) const {
    const Cause& cause = error.cause();
    return reached_ && !password_used_ &&
           (cause == kTlsFailed || cause == kHostNotAllowed || cause == kDatabaseUnreachable);
  }

  Link TryEachRoute(bool tls) {
    RelayedLogins& relayed = RelayedLogins::Instance();
    const std::string login =
        fmt::format("{} {} {} {}", address_, request_.port, request_.replication, request_.user);
    if (relayed.Has(login)) {
      try {
        return ThroughRelay(tls);
      } catch (const Error& error) {
        if (password_used_ || error.cause() != kLoginMethodUnsupported) throw;
        relayed.Remove(login);  // The server has changed.
      }
    }
    if (Link link = Directly(tls)) return link;
    relayed.Add(login);
    return ThroughRelay(tls);
  }

  // Nothing if the login is one that libpq does not know.
  Link Directly(bool tls) {
    const LibpqOptions options = LibpqOptions::Direct(request_, address_, tls);
    auto link = std::make_unique<LibpqLink>(options);
    if (Establish(*link)) return link;

    password_used_ = PQconnectionUsedPassword(link->get()) != 0;
    const ConnectFailure failure = ConnectFailure::Parse(PQerrorMessage(link->get()));
    if (!password_used_ && failure.UnknownLogin()) return nullptr;
    if (failure.ServerLacksTls()) ThrowLacksTls();
    Throw(failure);
  }

  Link ThroughRelay(bool tls) {
    const RelaySocket socket;  // First, so that no login is wasted if it cannot be made.
    Channel server(ConnectTcp(address_, request_.port, TcpDeadline(), stop_));
    reached_ = true;
    if (tls) StartTls(server);

    Login login(request_);
    server.WriteAll(StartupPacket(request_), deadline_, stop_);
    std::array<char, 4096> buffer{};
    while (!login.done()) {
      const std::string answer = login.Feed(server.ReadSome(buffer, deadline_, stop_));
      password_used_ = password_used_ || !answer.empty();
      server.WriteAll(answer, deadline_, stop_);
    }

    auto link = std::make_unique<LibpqLink>(
        LibpqOptions::Relayed(request_, socket.host(), RelaySocket::kPort));
    link->Attach(std::make_unique<Relay>(std::move(server), socket.Accept(), login.rest()));
    if (!Establish(*link)) Throw(ConnectFailure::Parse(PQerrorMessage(link->get())));
    return link;
  }

  void StartTls(Channel& server) {
    server.WriteAll(kSslRequest, deadline_, stop_);
    // One byte only: what follows it must not pass for something that came through TLS.
    std::array<char, 1> buffer{};
    const std::string_view answer = server.ReadSome(buffer, deadline_, stop_);
    if (answer == "N") ThrowLacksTls();
    if (answer != "S") throw Error(kDatabaseUnreachable, "the request for TLS was not understood");
    server.StartTls(*tls_, deadline_, stop_);
  }

  // False if libpq has given up.
  bool Establish(LibpqLink& link) {
    PostgresPollingStatusType state = PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK) {
      if (state == PGRES_POLLING_FAILED || link.broken()) return false;
      const bool connecting = PQstatus(link.get()) == CONNECTION_STARTED;
      reached_ = reached_ || !connecting;
      stop_.Check(TcpDeadline(), connecting ? "the TCP connection" : "the login");
      const short events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
      const Instant deadline = TcpDeadline();
      const auto wait = [&] { return link.Wait(events, deadline, stop_.waker()); };
      if (stop_.Watch(deadline, wait) != 0) state = PQconnectPoll(link.get());
    }
    return PQsetnonblocking(link.get(), 1) == 0;
  }

  [[nodiscard]] Instant TcpDeadline() const { return reached_ ? deadline_ : tcp_deadline_; }

  [[noreturn]] void ThrowLacksTls() {
    lacks_tls_ = true;
    throw Error(kTlsFailed, "the server does not offer TLS");
  }

  [[noreturn]] static void Throw(const ConnectFailure& failure) {
    if (!failure.sqlstate.empty())
      throw ServerError(failure.sqlstate, failure.message, failure.routine);
    throw Error(failure.cause(), "{}", SafeMessage("", failure.message));
  }

  const ConnectRequest& request_;
  const StopSignal& stop_;
  const Instant deadline_;
  std::optional<TlsClient> tls_;

  std::string address_;
  Instant tcp_deadline_;
  bool reached_ = false;  // Something listens at the address, so no other is tried.
  bool lacks_tls_ = false;
  bool password_used_ = false;
};

}  // namespace

Link Dial(const ConnectRequest& request, const StopSignal& stop) {
  Validate(request);
  try {
    return Dialer(request, stop).TryEachAddress();
  } catch (const Error& error) {
    throw Error(error.cause(), "cannot connect to {} port {} as \"{}\": {}", request.host,
                request.port, request.user, error.detail());
  }
}

}  // namespace vastcdc::db
