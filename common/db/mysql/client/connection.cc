#include "common/db/mysql/client/connection.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>

#include "common/base/text.h"
#include "common/db/mysql/causes.h"

namespace vastcdc::mysql {
namespace {

constexpr unsigned kLoginTimeoutSeconds = 10;
// Those that never send the password as it is, but for TLS.
constexpr const char* kLoginMethods =
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec";
// MySQL's, which MariaDB's header does not name.
constexpr unsigned kAccountLocked = 3118;
constexpr unsigned kSecureTransportRequired = 3159;
constexpr unsigned kIdleTooLong = 4031;

const Cause& CauseOf(unsigned code, std::string_view text) {
  switch (code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
    case ER_ACCOUNT_HAS_BEEN_LOCKED:
    case kAccountLocked:
      return db::kLoginRejected;
    case ER_HOST_IS_BLOCKED:
    case ER_HOST_NOT_PRIVILEGED:
      return kHostNotAllowed;
    case ER_NOT_SUPPORTED_AUTH_MODE:
    case ER_PLUGIN_IS_NOT_LOADED:
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
    case CR_PLUGIN_NOT_ALLOWED:
      return kLoginMethodUnsupported;
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return kPermissionDenied;
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_QUERY_INTERRUPTED:
    case ER_TABLE_DEF_CHANGED:
      return db::kDatabaseBusy;
    case kSecureTransportRequired:
      return db::kTlsFailed;
    case CR_SSL_CONNECTION_ERROR: {
      // The library has this code for a connection that breaks, too.
      const std::string words = LowerAscii(text);
      const bool refused = Contains(words, "certificate") || Contains(words, "ssl is required") ||
                           Contains(words, "protocol") || Contains(words, "key");
      return refused ? db::kTlsFailed : db::kDatabaseUnreachable;
    }
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case kIdleTooLong:
      return db::kDatabaseUnreachable;
    default:
      return IS_MYSQL_ERROR(code) || IS_MARIADB_ERROR(code) ? db::kDatabaseUnreachable
                                                            : db::kDatabaseError;
  }
}

}  // namespace

void Connection::Close::operator()(st_mysql* handle) const { mysql_close(handle); }

Connection::Connection(const Login& login, WaitContext wait, Duration timeout)
    : wait_(std::move(wait)), timeout_(timeout), handle_(mysql_init(nullptr)) {
  wait_.Check();
  Connect(login);
  socket_ = UniqueFd(fcntl(mysql_get_socket(handle_.get()), F_DUPFD_CLOEXEC, 0));
  on_stop_.emplace(wait_.stop, [this] { Abort(); });
  if (login.tls_mode == "require" && !encrypted()) {
    throw Error(db::kTlsFailed, "{} offers no TLS", login.endpoint.host);
  }
  // A statement of ours that waits for a lock would hold up those that are queued behind it.
  Query(
      "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', autocommit = 1,"
      " lock_wait_timeout = 1, sql_quote_show_create = 1, sql_select_limit = DEFAULT,"
      " wait_timeout = 86400, net_write_timeout = 86400");
}

Connection::~Connection() {
  on_stop_.reset();
  if (result_ == nullptr) return;
  Abort();  // The library would read the rest.
  mysql_free_result(result_);
}

void Connection::Connect(const Login& login) {
  MYSQL* handle = handle_.get();
  const auto set = [&](mysql_option option, auto value) { mysql_options(handle, option, &value); };
  const auto seconds =
      static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(timeout_).count());
  set(MYSQL_OPT_CONNECT_TIMEOUT, kLoginTimeoutSeconds);
  set(MYSQL_OPT_READ_TIMEOUT, seconds);
  set(MYSQL_OPT_WRITE_TIMEOUT, seconds);
  set(MYSQL_OPT_PROTOCOL, unsigned{MYSQL_PROTOCOL_TCP});
  set(MYSQL_OPT_LOCAL_INFILE, 0U);  // The server could ask for any file.
  set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(login.tls_mode != "disable"));
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(login.tls_mode == "verify-full"));
  mysql_options(handle, MARIADB_OPT_RESTRICTED_AUTH, kLoginMethods);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "vastcdc");
  std::vector<MemoryFile> files;
  const auto set_file = [&](mysql_option option, const std::string& pem) {
    if (pem.empty() || login.tls_mode == "disable") return;
    mysql_options(handle, option, files.emplace_back(pem).path().c_str());
  };
  set_file(MYSQL_OPT_SSL_CA, login.ca);
  set_file(MYSQL_OPT_SSL_CERT, login.cert);
  set_file(MYSQL_OPT_SSL_KEY, login.key);
  wait_.ResetWatchdog(timeout_);
  if (mysql_real_connect(handle, login.endpoint.host.c_str(), login.user.c_str(),
                         login.password.c_str(), nullptr, login.endpoint.port, nullptr,
                         0) == nullptr) {
    Fail();
  }
}

Rows Connection::Query(const std::string& sql) {
  StartQuery(sql);
  Rows rows;
  for (RawRow raw; !(raw = NextRow()).empty();) {
    Row& row = rows.emplace_back();
    for (const auto& value : raw) row.emplace_back(value.value_or(""));
  }
  return rows;
}

std::string Connection::QueryValue(const std::string& sql) {
  const Rows rows = Query(sql);
  return rows.empty() ? "" : rows.front().front();
}

void Connection::StartQuery(const std::string& sql) {
  while (reading()) std::ignore = NextRow();
  wait_.ResetWatchdog(timeout_);
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) Fail();
  result_ = mysql_use_result(handle_.get());
  if (result_ == nullptr && mysql_errno(handle_.get()) != 0) Fail();
  wait_.ResetWatchdog();
}

RawRow Connection::NextRow() {
  if (result_ == nullptr) return {};
  char* const* values = mysql_fetch_row(result_);
  if (values == nullptr) {
    mysql_free_result(std::exchange(result_, nullptr));
    if (mysql_errno(handle_.get()) != 0) Fail();
    return {};
  }
  const auto* lengths = mysql_fetch_lengths(result_);
  row_.assign(mysql_num_fields(result_), std::nullopt);
  for (std::size_t i = 0; i < row_.size(); ++i) {
    if (values[i] != nullptr) row_[i] = {values[i], lengths[i]};
  }
  return row_;
}

// The library's own client for binlogs cannot start from a GTID set of MySQL's.
void Connection::SendCommand(std::uint8_t command, std::string_view arguments) {
  if (handle_->methods->db_command(handle_.get(), static_cast<enum_server_command>(command),
                                   std::to_address(arguments.begin()), arguments.size(),
                                   /*skip_check=*/1, nullptr) != 0) {
    Fail();
  }
}

std::string_view Connection::ReadPacket() {
  const auto size = mysql_net_read_packet(handle_.get());
  if (size == 0 || static_cast<unsigned>(size) == packet_error) Fail();
  return {reinterpret_cast<const char*>(handle_->net.read_pos), size};
}

void Connection::Abort() const { shutdown(socket_.get(), SHUT_RDWR); }

bool Connection::encrypted() const { return mysql_get_ssl_cipher(handle_.get()) != nullptr; }

void Connection::Fail() const {
  wait_.Check();
  const unsigned code = mysql_errno(handle_.get());
  const std::string_view text = mysql_error(handle_.get());
  // That message quotes the statement, which can have the values of a key.
  throw ServerError(CauseOf(code, text), code, code == ER_PARSE_ERROR ? "a syntax error" : text);
}

std::string QuoteName(std::string_view name) { return Quote(name, '`'); }

std::string QuoteName(const TableName& name) {
  return QuoteName(name.schema) + "." + QuoteName(name.table);
}

std::string TextLiteral(std::string_view text, std::string_view charset) {
  return fmt::format("_{} X'{}'", charset, ToHex(text));
}

}  // namespace vastcdc::mysql
