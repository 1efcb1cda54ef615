#include "common/db/postgres/admin/tables_block.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/postgres/client/capabilities.h"
#include "common/db/postgres/client/database.h"

namespace vastcdc::db {
namespace {

// Each test for a reason to pass over a table is one of the planner's, in PL/pgSQL.
// The block keeps its locks to the end, so it must not wait long for the next one.
constexpr const char* kBlock = R"(DECLARE t record; part record; obstacle text; relatives oid[];
BEGIN
  BEGIN
    PERFORM set_config(s.name, '2000', true) FROM pg_settings s
      WHERE s.name IN ('lock_timeout', 'lockwait_timeout');
  EXCEPTION WHEN insufficient_privilege THEN
    RAISE WARNING 'this role may not limit the wait for locks';
  END;
  FOR t IN
    WITH chosen AS (
      SELECT c.oid AS id, quote_ident(n.nspname) AS home,
             quote_ident(n.nspname) || '.' || quote_ident(c.relname) AS label{ruled}
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.relkind IN ('r', 'p', 'f') AND c.relpersistence <> 't' AND c.oid >= 16384
         AND (n.oid >= 16384 OR n.nspname = 'public')
         AND {selected})
    SELECT * FROM chosen{without_partitions}
  LOOP
    relatives := {relatives};
    obstacle := NULL;
    IF EXISTS (SELECT 1 FROM pg_class WHERE oid = ANY (relatives)
                  AND (relkind = 'f' OR relpersistence <> 'p'{column_store})) THEN
      obstacle := 'only logged, permanent row-store tables can be streamed';
    END IF;{conflicts}
    IF obstacle IS NOT NULL THEN
      RAISE WARNING '% is left out: %', t.label, obstacle;
      CONTINUE;
    END IF;
    EXECUTE 'GRANT USAGE ON SCHEMA ' || t.home || {to_role};
    EXECUTE 'GRANT SELECT ON ' || t.label || {to_role};
    FOR part IN
      SELECT quote_ident(n.nspname) || '.' || quote_ident(c.relname) AS label
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid = ANY (relatives) AND c.relreplident <> 'f'{keyless}
    LOOP
      EXECUTE 'ALTER TABLE ' || part.label || ' REPLICA IDENTITY FULL';
    END LOOP;{publish}
  END LOOP;
END)";

constexpr const char* kWithoutPartitions = R"(
     WHERE NOT EXISTS (SELECT 1 FROM pg_partition_ancestors(id) a
                        WHERE a.relid <> id AND a.relid IN (SELECT id FROM chosen)))";

constexpr const char* kKeyless = R"(
         AND ({}NOT EXISTS (
           SELECT 1 FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
              AND (c.relreplident = 'd' AND i.indisprimary
                   OR c.relreplident = 'i' AND i.indisreplident)
              AND NOT EXISTS ({})))";
constexpr const char* kGeneratedInKey = R"(SELECT 1 FROM pg_attribute a WHERE a.attrelid = c.oid
                                 AND a.attnum = ANY (i.indkey) AND a.attgenerated <> ''))";
constexpr const char* kGeneratedInGaussKey = R"(SELECT 1 FROM pg_attrdef d WHERE d.adrelid = c.oid
                                 AND d.adnum = ANY (i.indkey) AND d.adgencol = 's'))";

constexpr const char* kRootWithoutKey = R"(
    IF EXISTS (SELECT 1 FROM pg_class c WHERE c.oid = t.id AND c.relkind = 'p' AND NOT EXISTS (
         SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate)) THEN
      obstacle := 'without a primary key, UPDATE would fail on each new partition';
    ELSIF current_setting('server_version_num')::int < 130000
          AND (SELECT relkind FROM pg_class WHERE oid = t.id) = 'p' THEN
      obstacle := 'a partitioned table needs PostgreSQL 13';
    END IF;)";

// A branch is planned only when it is reached, so it may name what older servers lack.
constexpr const char* kConflicts = R"(
    FOR part IN
      SELECT c.oid AS id, c.oid || ARRAY(SELECT pg_partition_ancestors(c.oid)::oid) AS line
        FROM pg_class c WHERE c.oid = ANY (relatives) AND c.relkind = 'r'{keyless}
    LOOP
      IF obstacle IS NULL AND current_setting('server_version_num')::int >= 150000 THEN
        SELECT 'UPDATE would fail, as the publication ' || p.pubname || ' has a column list'
          INTO obstacle FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
         WHERE (p.pubupdate OR p.pubdelete) AND r.prrelid = ANY (part.line)
           AND r.prattrs IS NOT NULL;
      END IF;
      IF obstacle IS NULL AND current_setting('server_version_num')::int >= 180000 THEN
        SELECT 'UPDATE would fail, as the publication ' || p.pubname || ' leaves out ' || a.attname
          INTO obstacle FROM pg_publication p, pg_attribute a
         WHERE a.attrelid = part.id AND (p.pubupdate OR p.pubdelete)
           AND (a.attgenerated = 'v' OR a.attgenerated = 's' AND p.pubgencols <> 's')
           AND ({ours}p.puballtables OR p.oid IN (
                 SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (part.line)
                 UNION SELECT pnpubid FROM pg_publication_namespace, pg_class c
                        WHERE pnnspid = c.relnamespace AND c.oid = ANY (part.line)));
      END IF;
    END LOOP;)";

constexpr const char* kPublish = R"(
    IF NOT EXISTS (SELECT 1 FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid
                    WHERE p.pubname = {} AND r.prrelid = t.id) THEN
      EXECUTE {} || t.label || ')';
    END IF;)";

std::string AnyPatternFits(const std::vector<TablePattern>& patterns) {
  std::vector<std::string> tests;
  for (const TablePattern& pattern : patterns) {
    const TableName regexes = pattern.ToRegexes();
    tests.push_back(fmt::format("n.nspname ~ {} AND c.relname ~ {}", Literal(regexes.schema),
                                Literal(regexes.table)));
  }
  return "(" + Join(tests, "\n           OR ") + ")";
}

// A column of `chosen`: whether the first rule that fits needs old rows. Empty if no rule does.
std::string RuleKeyColumn(const std::vector<TableRule>& rules) {
  if (std::ranges::none_of(rules, &TableRule::needs_old_rows)) return "";
  std::string sql = ",\n             CASE";
  for (const TableRule& rule : rules) {
    sql += fmt::format(" WHEN {} THEN {}\n                 ", AnyPatternFits({rule.match}),
                       rule.needs_old_rows() ? 1 : 0);
  }
  return sql + " ELSE 0 END AS rule_key";
}

}  // namespace

Fix TablesBlock(const Pipeline& pipeline, Family family) {
  using fmt::arg;
  const bool gauss = family == Family::kGauss;
  const bool publishes = UsesPublication(pipeline.source);
  const std::string& publication = pipeline.source.publication.name;
  const TableSelection& selection = pipeline.tables.selection;

  std::string selected = AnyPatternFits(selection.include);
  if (!selection.exclude.empty())
    selected += "\n         AND NOT " + AnyPatternFits(selection.exclude);
  std::string keyless;
  std::string ruled;
  if (pipeline.tables.identity == IdentityPolicy::kKeyOnly) {
    // A delete must have the columns of a rule's key and of its filter too.
    ruled = RuleKeyColumn(pipeline.tables.rules);
    keyless = fmt::format(kKeyless, ruled.empty() ? "" : "t.rule_key = 1 OR ",
                          gauss ? kGeneratedInGaussKey : kGeneratedInKey);
  }
  std::string conflicts;
  if (!gauss) {
    if (publishes) conflicts = kRootWithoutKey;
    conflicts +=
        fmt::format(kConflicts, arg("keyless", keyless),
                    arg("ours", publishes ? "p.pubname = " + Literal(publication) + " OR " : ""));
  }
  const std::string add = "ALTER PUBLICATION " + QuoteName(publication) + " ADD TABLE ONLY (";
  return DoBlock(fmt::format(
      kBlock, arg("selected", selected), arg("ruled", ruled),
      arg("without_partitions", gauss ? "" : kWithoutPartitions),
      arg("relatives",
          gauss ? "ARRAY[t.id]" : "t.id || ARRAY(SELECT relid::oid FROM pg_partition_tree(t.id))"),
      arg("column_store", gauss ? " OR reloptions::text ~* 'orientation=[^r]'" : ""),
      arg("conflicts", conflicts),
      arg("to_role", Literal(" TO " + QuoteName(pipeline.source.user))), arg("keyless", keyless),
      arg("publish", publishes ? fmt::format(kPublish, Literal(publication), Literal(add)) : "")));
}

}  // namespace vastcdc::db
