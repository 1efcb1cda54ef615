#include "common/db/postgres/client/server.h"

#include "common/db/postgres/admin/setup_causes.h"

namespace vastcdc::db {

std::string Server::Setting(const std::string& name) const {
  const auto found = settings.find(name);
  return found == settings.end() ? "" : found->second;
}

std::map<std::string, std::string> Server::Known(std::map<std::string, std::string> wanted) const {
  std::erase_if(wanted, [&](const auto& setting) { return !settings.contains(setting.first); });
  return wanted;
}

std::map<std::string, std::string> ProbeSettings(Connection& connection) {
  std::map<std::string, std::string> settings;
  for (const Row& row : connection.Query(R"(
      SELECT name, CASE name WHEN 'vastbase_sql_mode' THEN boot_val ELSE setting END
        FROM pg_catalog.pg_settings WHERE name IN (
        'disable_keyword_options', 'dolphin.b_compatibility_mode', 'dolphin.bit_output',
        'dolphin.lower_case_table_names', 'dolphin.sql_mode', 'enable_binary_special_o_format',
        'quote_all_identifiers', 'vastbase_sql_mode',
        'behavior_compat_options', 'enable_slot_log', 'idle_in_transaction_session_timeout',
        'idle_replication_slot_timeout', 'idle_session_timeout', 'lock_timeout',
        'logical_decode_options_default', 'logical_sender_timeout', 'max_replication_slots',
        'max_wal_senders', 'output_plugin_libraries', 'server_encoding', 'session_timeout',
        'sql_compatibility', 'synchronous_standby_names', 'transaction_timeout', 'wal_level',
        'wal_sender_timeout'))")) {
    settings[row.at(0)] = row.at(1);
  }
  return settings;
}

std::set<std::string> ProbeFeatures(Connection& connection) {
  std::set<std::string> features;
  for (const Row& row : connection.Query(R"(
      SELECT "relname"::text || '.' || a.attname::text
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
       WHERE c.oid < 16384 AND c.relname IN (
         'pg_attrdef', 'pg_attribute', 'pg_class', 'pg_database', 'pg_index', 'pg_partition',
         'pg_publication', 'pg_publication_namespace',
         'pg_publication_rel', 'pg_publication_tables',
         'pg_replication_slots', 'pg_subscription_rel')
      UNION ALL
      SELECT proname::text FROM pg_catalog.pg_proc
       WHERE proname IN ('has_any_privilege', 'pg_current_xlog_insert_location',
                         'pg_export_snapshot_and_csn', 'pg_partition_ancestors',
                         'row_security_active', 'vb_version'))")) {
    features.insert(row.at(0));
  }
  // A copy would otherwise send each column's name in place of its value.
  if (!features.contains("pg_class.relname")) {
    throw Error(kServerUnsupported, "the server reads double quotes or || as MySQL does");
  }
  return features;
}

}  // namespace vastcdc::db
