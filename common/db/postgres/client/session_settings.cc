#include "common/db/postgres/client/session_settings.h"

namespace vastcdc::db {

Settings SqlSettings(const Server& server) {
  Settings settings = server.Known({
      {"idle_session_timeout", "0"},
      {"session_timeout", "0"},
      {"idle_in_transaction_session_timeout", "0"},
      {"transaction_timeout", "0"},
      {"behavior_compat_options", "display_leading_zero"},
      {"disable_keyword_options", ""},
      {"quote_all_identifiers", "off"},
      // Not strict, since a copy must be able to go on from a key that is a zero date.
      {"dolphin.sql_mode", "pipes_as_concat,ansi_quotes,pad_char_to_full_length"},
      {"dolphin.b_compatibility_mode", "off"},
      // Otherwise it folds the case of a name that is written with Unicode escapes.
      {"dolphin.lower_case_table_names", "0"},
      // Its options differ by release, and its built-in default has all that we need.
      {"vastbase_sql_mode", server.Setting("vastbase_sql_mode")},
  });
  // With this path, no user's function or operator can stand in for the catalog's.
  settings.insert({{"search_path", "pg_catalog"}, {"standard_conforming_strings", "on"}});
  return settings;
}

Settings ValueSettings(const Server& server) {
  Settings settings =
      server.Known({{"dolphin.bit_output", "bin"}, {"enable_binary_special_o_format", "off"}});
  settings.insert({{"DateStyle", "ISO"},
                   {"TimeZone", "UTC"},
                   {"IntervalStyle", "postgres"},
                   {"bytea_output", "hex"},
                   {"extra_float_digits", "3"},
                   {"lc_monetary", "C"}});
  return settings;
}

Settings ReplicationSettings(const Server& server) {
  Settings settings = server.Known({{"lock_timeout", "0"}});
  settings["statement_timeout"] = "0";
  settings["client_min_messages"] = "warning";  // A warning can be all that tells of a gap.
  settings.merge(SqlSettings(server));
  settings.merge(ValueSettings(server));
  return settings;
}

}  // namespace vastcdc::db
