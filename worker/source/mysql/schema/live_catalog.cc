#include "worker/source/mysql/schema/live_catalog.h"

#include "common/base/text.h"
#include "common/db/mysql/causes.h"
#include "worker/source/mysql/schema/interpreter.h"

namespace vastcdc::mysql {
namespace {

constexpr unsigned kNoSuchDatabase = 1049;
constexpr unsigned kNoSuchTable = 1146;

std::string CharsetName(const std::string& name) { return name == "utf8" ? "utf8mb3" : name; }

}  // namespace

LiveTable ReadTable(const Database& database, const TableName& name) try {
  const Row row = database.session->Query("SHOW CREATE TABLE " + QuoteName(name)).at(0);
  if (!row.at(1).starts_with("CREATE TABLE")) return {};
  return {ParseCreateTable(row.at(1), database.server->is_mariadb(), name.schema)};
} catch (const NotUnderstood& why) {
  return {.refusal = Error(kTableNotSupported, "{} has {}", name.ToString(), why.what())};
} catch (const ServerError& error) {
  if (error.code() == kNoSuchDatabase || error.code() == kNoSuchTable) return {};
  if (error.retryable()) throw;
  return {.refusal =
              Error(error.cause(), "{} cannot be read: {}", name.ToString(), error.detail())};
}

std::set<TableName> ReadAncestors(const Database& database, const TableSpec& spec,
                                  std::map<TableName, LiveTable>& read) {
  std::set<TableName> ancestors;
  for (std::vector<ForeignKey> open = spec.foreign_keys; !open.empty();) {
    const TableName name = open.back().parent;
    open.pop_back();
    if (!ancestors.insert(name).second) continue;
    if (!read.contains(name)) read[name] = ReadTable(database, name);
    if (const std::optional<TableSpec>& parent = read[name].spec) {
      open.insert(open.end(), parent->foreign_keys.begin(), parent->foreign_keys.end());
    }
  }
  return ancestors;
}

std::map<std::string, std::string> ReadDatabaseCharsets(Connection& session) {
  std::map<std::string, std::string> charsets;
  for (const Row& row : session.Query(
           "SELECT schema_name, default_character_set_name FROM information_schema.schemata")) {
    charsets[row.at(0)] = CharsetName(row.at(1));
  }
  return charsets;
}

std::map<std::uint16_t, std::string> ReadCharsetNames(Connection& session) {
  std::map<std::uint16_t, std::string> names;
  for (const Row& row :
       session.Query("SELECT id, character_set_name FROM information_schema.collations")) {
    if (const auto id = ParseInteger<std::uint16_t>(row.at(0))) names[*id] = CharsetName(row.at(1));
  }
  return names;
}

}  // namespace vastcdc::mysql
