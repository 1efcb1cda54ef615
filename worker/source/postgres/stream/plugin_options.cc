#include "worker/source/postgres/stream/plugin_options.h"

#include <functional>
#include <map>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/setup_causes.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/db/postgres/client/classify.h"
#include "worker/source/postgres/decoding/character_map.h"

namespace vastcdc::postgres {
namespace {

using Options = std::map<std::string, std::string>;

// Why the plugin refuses the options, if it does. It stops at the first record of the log.
std::optional<Error> TryOptions(db::Database& database, const SourceSpec& source,
                                const Options& options) {
  std::string sql = "SELECT 1 FROM pg_logical_slot_peek_changes($1, '0/1', 1";
  for (const auto& [name, value] : options) sql += fmt::format(", '{}', '{}'", name, value);
  try {
    database.Query(sql + ")", {source.slot.name});
    return std::nullopt;
  } catch (const Error& error) {
    if (db::SqlstateOf(error) != "22023") throw;  // An invalid parameter.
    return error;
  }
}

std::string OptionsText(const Options& options) {
  std::vector<std::string> texts;
  for (const auto& [name, value] : options) {
    texts.push_back(fmt::format(R"("{}" '{}')", name, value));
  }
  return Join(texts, ", ");
}

// Before 2.6, wal2json sends NaN and the infinities as null, so a null must have no other meaning.
void RefuseNullableNumbers(db::Database& database, const TableVersions& versions) {
  const db::Rows rows = database.Query(R"(
      SELECT attrelid::regclass::text, attname FROM pg_attribute
       WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped AND NOT attnotnull
         AND atttypid IN (700, 701, 1700) ORDER BY attrelid, attnum)",
                                       {db::OidArray(MembersOf(versions.entries()))});
  if (rows.empty()) return;
  throw Error(db::kPluginUnsupported,
              "the server's wal2json is older than 2.6, and cannot tell NaN from NULL in the "
              "column {} of {}{}. It can serve only numeric and floating-point columns that are "
              "NOT NULL",
              db::QuoteName(rows[0].at(1)), rows[0].at(0),
              rows.size() > 1 ? fmt::format(" and in {} more", rows.size() - 1) : "");
}

PluginSetup SetUpWal2json(db::Database& database, const SourceSpec& source,
                          const TableVersions& versions) {
  // With its name, a type in a quoted schema makes the JSON invalid.
  const Options needed{{"format-version", "2"}, {"include-xids", "1"},  {"include-timestamp", "1"},
                       {"include-lsn", "1"},    {"include-types", "0"}, {"include-type-oids", "1"}};
  Options exact = needed;
  exact["numeric-data-types-as-string"] = "1";
  if (!TryOptions(database, source, exact)) {
    return {OptionsText(exact), MakeWal2jsonDecoder(/*nan_is_null=*/false)};
  }
  if (const auto refusal = TryOptions(database, source, needed)) {
    throw Error(db::kPluginUnsupported, "the server's wal2json is too old: {}", refusal->detail());
  }
  RefuseNullableNumbers(database, versions);
  return {OptionsText(needed), MakeWal2jsonDecoder(/*nan_is_null=*/true)};
}

// Empty transactions show where DDL may have been.
Options MppdbOptions(const db::Server& server) {
  Options options{{"include-xids", "1"},
                  {"include-timestamp", "1"},
                  {"skip-empty-xacts", "0"},
                  {"only-local", "0"}};
  // That setting can turn on the parallel decoder, which loses rows that are written after DDL.
  if (!server.Setting("logical_decode_options_default").empty()) {
    options["parallel-decode-num"] = "1";
  }
  return options;
}

std::optional<std::string> AskInUtf8(db::Database& database, std::string_view text) {
  try {
    return database.QueryValue("SELECT convert_from(decode($1, 'hex'), getdatabaseencoding())",
                               {ToHex(text)});
  } catch (const Error& error) {
    if (error.cause() != db::kBadEncoding) throw;
    return std::nullopt;
  }
}

}  // namespace

PluginSetup SetUpPlugin(db::Database& database, const SourceSpec& source,
                        const SharedTableVersions& versions) {
  if (database.capabilities().uses_publication) {
    return {fmt::format("proto_version '1', publication_names {}{}",
                        Quote(Quote(source.publication.name, '"'), '\''),
                        database.capabilities().has_csn ? ", usesnapshot 'true'" : "")};
  }
  if (source.plugin == db::kWal2json) return SetUpWal2json(database, source, *versions.Get());
  return {OptionsText(MppdbOptions(database.server())), MakeMppdbDecoder()};
}

// Only pgoutput converts to the client's encoding.
std::unique_ptr<db::Converter> ConverterOfStream(db::Database& database) {
  const std::string encoding = database.server().Setting("server_encoding");
  if (database.capabilities().uses_publication || encoding == "UTF8" || encoding == "SQL_ASCII")
    return nullptr;
  return std::make_unique<CharacterMap>(encoding, std::bind_front(AskInUtf8, std::ref(database)));
}

}  // namespace vastcdc::postgres
