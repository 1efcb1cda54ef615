#include "common/db/postgres/admin/omissions.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/postgres/admin/publication_rules.h"

namespace vastcdc::db {
namespace {

const TableFacts* CapturedAncestor(const TableFacts& table, const TableTree& tree,
                                   const std::set<Oid>& captured) {
  for (const Oid oid : table.inherits) {
    const TableFacts* parent = tree.Find(oid);
    if (parent == nullptr) continue;
    if (captured.contains(oid)) return parent;
    if (const TableFacts* found = CapturedAncestor(*parent, tree, captured)) return found;
  }
  return nullptr;
}

}  // namespace

std::optional<std::string> FindUnsentColumns(const std::vector<TableRule>& rules,
                                             const TableFacts& table,
                                             const PublicationFacts& publication) {
  const std::vector<const ColumnFacts*> unsent = UnsentColumns(publication, table);
  if (unsent.empty()) return std::nullopt;
  const TableRule* rule = FindRule(rules, table.name);
  std::vector<std::string> names;
  bool key_lost = false;
  for (const ColumnFacts* column : unsent) {
    const bool in_key = column->in_primary_key && (rule == nullptr || rule->key.empty());
    const bool wanted = rule == nullptr || rule->columns.empty() ||
                        std::ranges::count(rule->columns, column->name) > 0;
    if (wanted || in_key) names.push_back(column->name);
    key_lost = key_lost || in_key;
  }
  if (names.empty()) return std::nullopt;
  const auto entry = publication.entries.find(table.oid);
  const bool listed = entry != publication.entries.end() && !entry->second.column_list.empty();
  return fmt::format(
      "{} is sent without {}: {}.{} To end this warning, list the other columns in a rule's "
      "`columns`.",
      table.name.ToString(), Join(names, ", "),
      listed ? fmt::format("the publication {} has a column list", publication.name)
             : "a generated column is sent only if it is stored, from PostgreSQL 18 on, and with "
               "publish_generated_columns = stored",
      key_lost ? " Its records therefore lack the primary key; name another in a rule's `key`."
               : "");
}

std::optional<std::string> FindUnsentChild(const TableSelection& selection, const TableFacts& table,
                                           const TableTree& tree, const std::set<Oid>& captured) {
  const TableFacts* ancestor = CapturedAncestor(table, tree, captured);
  if (ancestor == nullptr || selection.Selects(table.name) || selection.Excludes(table.name)) {
    return std::nullopt;
  }
  return fmt::format(
      "{} is left out: it inherits from {}, but its rows are not sent as that table's. Add it to "
      "tables.include or tables.exclude.",
      table.name.ToString(), ancestor->name.ToString());
}

}  // namespace vastcdc::db
