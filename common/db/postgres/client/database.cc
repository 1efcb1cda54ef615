#include "common/db/postgres/client/database.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/client/session_settings.h"

namespace vastcdc::db {
namespace {

std::string Convert(Transcoder* transcoder, const std::string& text, const std::string& encoding) {
  if (transcoder == nullptr) return text;
  if (const auto converted = transcoder->Convert(text)) return std::string(*converted);
  throw Error(kBadEncoding, "a name in the manifest or the catalog does not fit {}", encoding);
}

Duration ServersShare(Duration timeout) { return timeout * 4 / 5; }

}  // namespace

Database Database::Open(const SourceSpec& source, const SecretReader& secrets, LoginGate& gate,
                        const WaitContext& wait) {
  ConnectRequest request{.database = source.database,
                         .user = source.user,
                         .password = ReadSecret(secrets, source.password),
                         .tls_mode = source.tls_mode,
                         .tls_ca = ReadSecret(secrets, source.tls.ca),
                         .tls_cert = ReadSecret(secrets, source.tls.cert),
                         .tls_key = ReadSecret(secrets, source.tls.key)};
  std::vector<Error> failures;
  for (const Endpoint& endpoint : source.endpoints) {
    request.host = endpoint.host;
    request.port = endpoint.port;
    gate.Admit(request, Now());
    try {
      Database database(request, endpoint.replication_port, source.encoding, wait);
      gate.Accepted(request);
      database.capabilities_ = CapabilitiesOf(database.server_, source);
      database.RequirePrimary();
      return database;
    } catch (const Error& error) {
      if (error.cause() == kLoginRejected) gate.Rejected(request, Now());
      if (error.cause() == kLoginRejected || error.cause() == kInterrupted) throw;
      failures.push_back(error);
    }
  }
  // One misconfigured standby must not turn a failover under way into a failure that stays.
  const auto passing = std::ranges::find_if(failures, &Error::retryable);
  throw Error(passing == failures.end() ? failures.front() : *passing);
}

Database::Database(ConnectRequest request, std::uint16_t replication_port,
                   const std::string& encoding, WaitContext wait)
    : request_(std::move(request)),
      replication_port_(replication_port),
      wait_(std::move(wait)),
      connection_(std::make_unique<Connection>(request_, wait_)),
      server_{.settings = ProbeSettings(*connection_)} {
  Set(SqlSettings(server_));
  SetLockTimeout(kLockTimeout);
  server_.features = ProbeFeatures(*connection_);
  if (server_.Setting("server_encoding") == "SQL_ASCII" && !encoding.empty()) {
    raw_encoding_ = encoding;
    encoder_ = std::make_unique<Transcoder>("UTF-8", encoding);
    decoder_ = std::make_unique<Transcoder>(encoding, "UTF-8");
    request_.client_encoding = "SQL_ASCII";
    Set({{"client_encoding", request_.client_encoding}});
  }
}

Database Database::OpenAnother(const WaitContext& wait) const {
  Database another(request_, replication_port_, raw_encoding_, wait);
  another.capabilities_ = capabilities_;
  another.RequirePrimary();
  return another;
}

void Database::RequirePrimary() {
  if (QueryValue("SELECT pg_is_in_recovery()::int") == "0") return;
  throw Error(kNoPrimary, "{}:{} is a standby", request_.host, request_.port);
}

std::unique_ptr<Connection> Database::OpenReplication() const {
  ConnectRequest request = request_;
  request.port = replication_port_;
  request.replication = true;
  request.settings = ReplicationSettings(server_);
  return std::make_unique<Connection>(request, wait_);
}

Rows Database::Query(const std::string& sql, const std::vector<std::string>& parameters,
                     Duration timeout) {
  SetStatementTimeout(timeout);
  std::vector<std::string> encoded;
  encoded.reserve(parameters.size());
  for (const std::string& parameter : parameters) encoded.push_back(Encode(parameter));
  Rows rows = connection_->Query(Encode(sql), encoded, timeout);
  if (!decoder_) return rows;
  for (Row& row : rows) {
    for (std::string& value : row) value = Convert(decoder_.get(), value, raw_encoding_);
  }
  return rows;
}

Rows Database::QueryCatalog(const std::string& sql, const std::vector<std::string>& parameters) {
  std::vector<std::string> question = parameters;
  question.push_back(sql);
  return catalog_cache_.Get(std::move(question), [&] { return Query(sql, parameters); });
}

std::string Database::QueryValue(const std::string& sql,
                                 const std::vector<std::string>& parameters) {
  const Rows rows = Query(sql, parameters);
  if (rows.empty() || rows.front().empty()) throw Error(kBadMessage, "no answer to {}", sql);
  return rows.front().front();
}

void Database::ForEachRawRow(const std::string& sql, Duration timeout, const RowHandler& handler) {
  SetStatementTimeout(timeout);
  connection_->ForEachRow(sql, timeout, handler);
}

void Database::Fetch(const std::string& cursor, std::size_t count, Duration timeout,
                     const RowHandler& handler) {
  if (count == 0) return;  // To the server, zero means the current row, or all.
  if (FamilyOf(server_) == Family::kGauss) {
    return ForEachRawRow(fmt::format("FETCH {} FROM {}", count, cursor), timeout, handler);
  }
  // FETCH would store all its rows, in a file past work_mem, before it sent the first.
  SetStatementTimeout(timeout);
  connection_->Execute(cursor, static_cast<std::uint32_t>(count), timeout, handler);
}

void Database::UseStreamForms() { Set(ValueSettings(server_)); }

void Database::SetStatementTimeout(Duration timeout) {
  if (std::exchange(statement_timeout_, timeout) == timeout) return;
  Set({{"statement_timeout", std::to_string(ServersShare(timeout).count())}});
}

void Database::Lock(const std::string& sql) {
  const auto limit = [&](Duration timeout) {
    if (server_.settings.contains("lock_timeout")) return;
    Query(fmt::format("SET LOCAL statement_timeout = {}", timeout.count()));
  };
  limit(2 * kLockTimeout);
  Query(sql);
  limit(ServersShare(statement_timeout_));
}

void Database::SetLockTimeout(Duration timeout) {
  Set(server_.Known({{"lock_timeout", std::to_string(timeout.count())}}));
}

std::string Database::Encode(const std::string& text) {
  return Convert(encoder_.get(), text, raw_encoding_);
}

void Database::Set(const std::map<std::string, std::string>& settings) {
  std::string sql;
  for (const auto& [name, value] : settings) {
    sql += fmt::format("SET {} = {};", name, Quote(value, '\''));
  }
  if (!sql.empty()) connection_->Query(sql);
}

}  // namespace vastcdc::db
