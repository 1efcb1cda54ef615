#include "common/db/postgres/admin/statements.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {
namespace {

std::string HbaName(const std::string& name) {
  constexpr auto kKeywords =
      std::to_array<std::string_view>({"all", "replication", "sameuser", "samerole", "samegroup"});
  const bool plain =
      std::ranges::all_of(name, [](char c) { return IsAlphanumeric(c) || c == '_'; });
  return plain && std::ranges::count(kKeywords, name) == 0 ? name : Quote(name, '"');
}

}  // namespace

std::string Literal(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7F) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped.append(c == '\\' ? 2 : 1, c);
    }
  }
  return (escaped.size() == text.size() ? "" : "E") + Quote(escaped, '\'');
}

Fix PinSqlMode() {
  return Sql(
      "SELECT set_config(name, 'sql_mode_strict,ansi_quotes,pipes_as_concat', false)"
      " FROM pg_settings WHERE name = 'dolphin.sql_mode';");
}

std::vector<Fix> ForSession(const Server& server, std::vector<Fix> fixes) {
  const auto first = std::ranges::find(fixes, Fix::Place::kSql, &Fix::place);
  if (first != fixes.end() && server.settings.contains("dolphin.sql_mode")) {
    fixes.insert(first, PinSqlMode());
  }
  return fixes;
}

std::string CreatePublicationStatement(const std::string& name, const Server& server) {
  std::vector<std::string> options;
  if (server.Has("pg_publication.pubviaroot")) {
    options.emplace_back("publish_via_partition_root = true");
  }
  // Without it, PostgreSQL 18 refuses updates to a FULL table that has a generated column.
  if (server.Has("pg_publication.pubgencols")) {
    options.emplace_back("publish_generated_columns = stored");
  }
  return fmt::format("CREATE PUBLICATION {}{};", QuoteName(name),
                     options.empty() ? "" : " WITH (" + Join(options, ", ") + ")");
}

std::string PublishAllStatement(const std::string& publication, const Server& server) {
  return fmt::format("ALTER PUBLICATION {} SET (publish = 'insert, update, delete{}');",
                     QuoteName(publication),
                     server.Has("pg_publication.pubtruncate") ? ", truncate" : "");
}

std::string PublishGeneratedStatement(const std::string& publication) {
  return fmt::format("ALTER PUBLICATION {} SET (publish_generated_columns = stored);",
                     QuoteName(publication));
}

std::string AddTableStatement(const std::string& publication, const TableName& table) {
  return fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY ({});", QuoteName(publication),
                     QuoteName(table));
}

std::string SetFullStatement(const TableName& table) {
  return fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", QuoteName(table));
}

bool WantsFailoverSlot(const SourceSpec& source, const Server& server) {
  return source.endpoints.size() > 1 && server.Has("pg_replication_slots.failover");
}

std::string CreateSlotCall(const SourceSpec& source, bool failover) {
  return fmt::format("pg_create_logical_replication_slot({}, {}{})", Literal(source.slot.name),
                     Literal(source.plugin), failover ? ", failover => true" : "");
}

std::string GrantOnDatabase(std::string_view rights, const SourceSpec& source) {
  return fmt::format("GRANT {} ON DATABASE {} TO {};", rights, QuoteName(source.database),
                     QuoteName(source.user));
}

std::vector<Fix> GrantReading(const TableName& table, const std::string& role) {
  return {
      Sql(fmt::format("GRANT USAGE ON SCHEMA {} TO {};", QuoteName(table.schema), QuoteName(role))),
      Sql(fmt::format("GRANT SELECT ON {} TO {};", QuoteName(table), QuoteName(role)))};
}

Fix DoBlock(const std::string& code) {
  std::string tag = "$do$";
  while (Contains(code, tag)) tag.insert(1, "_");
  return Sql(fmt::format("DO {0}\n{1} {0};", tag, code));
}

std::vector<Fix> ChangeSetting(std::string_view name, const std::string& value, TakesEffect when) {
  const std::string change = fmt::format("ALTER SYSTEM SET {} = {};", name, Literal(value));
  if (when == TakesEffect::kOnRestart) return {Sql(change + " /* Then restart the server. */")};
  return {Sql(change), Sql("SELECT pg_reload_conf();")};
}

std::vector<Fix> HbaLines(const SourceSpec& source, Family family, const std::string& address) {
  const bool by_certificate = !source.password && source.tls.cert;
  const bool tls =
      by_certificate || source.tls_mode == "require" || source.tls_mode.starts_with("verify");
  const char* by_password = family == Family::kGauss ? "sha256" : "scram-sha-256";
  const auto line = [&](const std::string& database) {
    return Fix{Fix::Place::kHba,
               fmt::format("{} {} {} {} {}", tls ? "hostssl" : "host", database,
                           HbaName(source.user), address, by_certificate ? "cert" : by_password)};
  };
  // There a logical stream matches no line but one for `replication`; on PostgreSQL never that one.
  if (family == Family::kGauss) return {line(HbaName(source.database)), line("replication")};
  return {line(HbaName(source.database))};
}

}  // namespace vastcdc::db
