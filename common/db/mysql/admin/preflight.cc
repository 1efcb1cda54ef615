#include "common/db/mysql/admin/preflight.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/db/mysql/admin/binlog.h"
#include "common/db/mysql/causes.h"

namespace vastcdc::mysql {
namespace {

constexpr auto kShortestRetention = 24h;

struct Needed {
  const char* name;
  const char* value;
  bool needs_restart = false;
};

// A server that lacks one of them behaves as if it had this value.
constexpr std::array<Needed, 5> kNeeded{{{"log_bin", "ON", true},
                                         {"binlog_format", "ROW"},
                                         {"binlog_row_image", "FULL"},
                                         {"binlog_row_value_options", ""},
                                         {"binlog_alter_two_phase", "OFF"}}};

std::vector<Fix> FixesFor(const Needed& needed) {
  if (needed.needs_restart) {
    return {{Fix::Place::kMysqlSettings, fmt::format("{}  # then restart", needed.name)}};
  }
  return {{Fix::Place::kSql, fmt::format("SET GLOBAL {} = '{}';", needed.name, needed.value)},
          {Fix::Place::kMysqlSettings, fmt::format("{} = '{}'", needed.name, needed.value)}};
}

// The mode NO_BACKSLASH_ESCAPES decides what a backslash means in a string, but not in a name.
std::string AccountOf(std::string_view user, std::string_view host) {
  return QuoteName(user) + "@" + QuoteName(host);
}

std::string CurrentAccount(Connection& session) {
  const std::string account = session.QueryValue("SELECT CURRENT_USER()");
  const std::size_t at = account.rfind('@');
  return AccountOf(account.substr(0, at), account.substr(at + 1));
}

Fix GrantOnServer(const std::string& account) {
  return {
      Fix::Place::kSql,
      fmt::format("GRANT REPLICATION SLAVE, REPLICATION CLIENT, PROCESS ON *.* TO {};", account)};
}

// The database that a pattern names, or * for a pattern of several.
std::string DatabaseIn(const TablePattern& pattern) {
  const std::string name = pattern.Example("a").schema;
  return name == pattern.Example("b").schema ? QuoteName(name) : "*";
}

Fix GrantSelect(const std::string& on, const std::string& account) {
  return {Fix::Place::kSql, fmt::format("GRANT SELECT ON {} TO {};", on, account)};
}

bool CheckSettings(Checklist& list, const Server& server) {
  bool passed = true;
  for (const Needed& needed : kNeeded) {
    const std::string value = server.Setting(needed.name);
    if (value.empty() || value == needed.value) continue;
    passed = false;
    list.Fail(needed.name,
              {kBinlogIncomplete, fmt::format("{} is {}", needed.name, value), FixesFor(needed)});
  }
  if (passed) list.Pass("binlog", "it has whole rows");
  return passed;
}

void CheckReplica(Checklist& list, const Database& database) {
  const Server& server = *database.server;
  if (server.Setting("log_slave_updates") == "ON" ||
      server.Setting("log_replica_updates") == "ON") {
    return;
  }
  const std::string appliers = database.session->QueryValue(
      "SELECT count(*) FROM information_schema.processlist WHERE user = 'system user'"
      " AND (command LIKE 'Slave%' OR command = 'Connect' OR state LIKE '%relay log%')");
  if (appliers == "0") return;
  list.Fail("log_slave_updates",
            {kBinlogIncomplete, "the server is a replica, and log_slave_updates is OFF",
             FixesFor({"log_slave_updates", "ON", true})});
}

void CheckFilters(Checklist& list, const BinlogStatus& status, const std::set<TableName>& tables) {
  const auto lists = [](const std::string& names, const std::string& database) {
    return std::ranges::count(Split(names, ','), database) > 0;
  };
  for (const TableName& table : tables) {
    const bool is_logged = status.only_databases.empty()
                               ? !lists(status.ignored_databases, table.schema)
                               : lists(status.only_databases, table.schema);
    if (is_logged) continue;
    return list.Fail("binlog filters",
                     {kBinlogIncomplete,
                      fmt::format("binlog_do_db or binlog_ignore_db leaves out the database {}",
                                  QuoteName(table.schema))});
  }
}

void CheckRetention(Checklist& list, const Database& database) {
  const std::optional<std::chrono::seconds> kept =
      ReadRetention(*database.session, *database.server);
  if (!kept) return list.Pass("binlog retention", "no file expires");
  const std::string seen = fmt::format("files are kept for {} s", kept->count());
  if (*kept >= kShortestRetention) return list.Pass("binlog retention", seen);
  list.Warn("binlog retention", {kBinlogShortLived, "the binlog's " + seen});
}

// A reader without a server id evicts no other, and is told when it has reached the end.
void TryToReadBinlog(const Server& server, const FilePosition& end) {
  constexpr std::uint8_t kDump = 18;
  const std::unique_ptr<Connection> session = server.Connect({});
  session->Query("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE'");
  session->SendCommand(kDump, std::string("\4\0\0\0\1\0\0\0\0\0", 10) + end.file);
  std::ignore = session->ReadPacket();
}

}  // namespace

std::set<TableName> ListTables(Connection& session, const TableSelection& selection) {
  std::set<TableName> tables;
  for (const Row& row :
       session.Query("SELECT table_schema, table_name FROM information_schema.tables"
                     " WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')")) {
    TableName name{row.at(0), row.at(1)};
    if (selection.Selects(name)) tables.insert(std::move(name));
  }
  return tables;
}

void CheckServer(Checklist& list, const Database& database, const Pipeline& pipeline) {
  Connection& session = *database.session;
  const Server& server = *database.server;
  if (!CheckSettings(list, server)) return;
  try {
    const BinlogStatus status = ReadBinlogStatus(session, server);
    session.Query("SHOW ENGINE INNODB STATUS");
    TryToReadBinlog(server, status.end);
    list.Pass("rights", "the account may read the binlog");
    CheckReplica(list, database);
    if (!status.only_databases.empty() || !status.ignored_databases.empty()) {
      CheckFilters(list, status, ListTables(session, pipeline.tables.selection));
    }
  } catch (const Error& error) {
    // MariaDB refuses a reader in the words of a wrong password.
    if (error.cause() != kPermissionDenied && error.cause() != db::kLoginRejected) throw;
    list.Fail(
        "rights",
        {kPermissionDenied, std::string(error.detail()), {GrantOnServer(CurrentAccount(session))}});
  }
  CheckRetention(list, database);
}

void CheckTables(Checklist& list, const Database& database, const Pipeline& pipeline,
                 const std::set<TableName>& tables, bool begun) {
  Connection& session = *database.session;
  for (const TablePattern& pattern : pipeline.tables.selection.include) {
    if (std::ranges::any_of(tables, std::bind_front(&TablePattern::Matches, &pattern))) continue;
    const Problem problem{
        db::kNoTableMatches,
        fmt::format("{} matches no table that the account may read", pattern.text()),
        {GrantSelect(DatabaseIn(pattern) + ".*", CurrentAccount(session))}};
    const std::string subject = "pattern " + pattern.text();
    begun ? list.Warn(subject, problem) : list.Fail(subject, problem);
  }
  if (!tables.empty()) list.Pass("tables", fmt::format("{} are selected", tables.size()));
}

bool LogsCascades(const Server& server) {
  return server.Setting("innodb_native_foreign_keys") == "OFF";
}

Problem CascadeProblem(const TableName& table) {
  return {kCascadesNotLogged,
          fmt::format("{} has a foreign key with CASCADE or SET NULL", table.ToString())};
}

Problem UnreadableParentProblem(const TableName& parent) {
  return {kParentUnreadable, fmt::format("changes cascade from {}, whose definition cannot be read",
                                         parent.ToString())};
}

SetupScript WriteSetupScript(const Pipeline& pipeline) {
  const Endpoint& primary = pipeline.source.endpoints.front();
  const std::string account = AccountOf(pipeline.source.user, "%");
  SetupScript script{
      fmt::format("For the DBA of {}:{} (MySQL or MariaDB)", primary.host, primary.port)};
  script.requests.push_back(
      {"Log whole rows, unless the server does. On a replica, also set log_slave_updates. Keep "
       "the binlog for longer than the pipeline may ever be stopped."});
  for (const Needed& needed : std::span(kNeeded).first(3)) {
    script.requests.back().fixes.push_back(FixesFor(needed).back());
  }
  script.requests.push_back(
      {"Make the account. You can narrow % to the addresses of the worker and of the operator.",
       {{Fix::Place::kSql, fmt::format("CREATE USER {} IDENTIFIED BY '<PASSWORD>';", account)},
        GrantOnServer(account)}});
  std::set<std::string> databases;
  for (const TablePattern& pattern : pipeline.tables.selection.include) {
    databases.insert(DatabaseIn(pattern));
  }
  script.requests.push_back({"Let it read the tables."});
  for (const std::string& name : databases) {
    script.requests.back().fixes.push_back(GrantSelect(name + ".*", account));
  }
  return script;
}

}  // namespace vastcdc::mysql
