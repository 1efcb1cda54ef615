#include "worker/handover/table_pairs.h"

#include "common/base/text.h"
#include "common/spec/schema_map.h"

namespace vastcdc::handover {
namespace {

// For each of `wanted`, its place in `offered`. Equal names pair first, then those in another case.
std::vector<std::optional<std::size_t>> PairNames(const std::vector<std::string>& wanted,
                                                  const std::vector<std::string>& offered) {
  std::vector<std::optional<std::size_t>> places(wanted.size());
  std::vector<bool> taken(offered.size());
  for (const bool any_case : {false, true}) {
    const auto spelled = [&](const std::string& name) {
      return any_case ? LowerAscii(name) : name;
    };
    std::map<std::string, std::size_t> open;
    for (std::size_t i = 0; i < offered.size(); ++i) {
      if (!taken[i]) open.emplace(spelled(offered[i]), i);
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto found = open.find(spelled(wanted[i]));
      if (places[i] || found == open.end()) continue;
      places[i] = found->second;
      taken[found->second] = true;
      open.erase(found);
    }
  }
  return places;
}

std::vector<std::string> NamesOf(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::vector<std::string> NamesOf(const std::vector<ShownTable>& tables) {
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const ShownTable& table : tables)
    names.push_back(table.name.schema + '\0' + table.name.table);
  return names;
}

std::map<TableName, TableId> StreamedTables(const SharedTables& tracked) {
  std::map<TableName, TableId> ids;
  if (!tracked) return ids;
  for (const auto& [id, table] : tracked->definitions->tables) {
    if (tracked->knows(id)) ids[table.schema->name] = id;
  }
  return ids;
}

std::vector<ShownTable> ShowTables(const Side& side, const SecretReader& secrets, Source& source,
                                   const Checkpoint& stored) {
  const SharedTables tracked = stored.progress ? stored.progress->tables : SharedTables();
  const std::map<TableName, TableId> streamed = StreamedTables(tracked);
  const Subscription by_manifest(side.pipeline, secrets);
  const Subscription by_history = by_manifest.With(tracked);
  std::vector<ShownTable> tables;
  for (auto& [id, table] : side.inspect_tables(source.ListReadable())) {
    TableSchema& schema = table.schema;
    const auto known = streamed.find(schema.name);
    const bool is_held_back = !streamed.empty() && known == streamed.end() && stored.selection &&
                              stored.selection->Selects(schema.name);
    if (table.refusal || is_held_back) continue;
    const Route route = by_manifest.Plan(schema);
    ShownTable shown{.id = id,
                     .name = ManifestName(side.pipeline.source, schema.name),
                     .plan = route.plan(),
                     .types = side.types_of(route.plan())};
    for (std::size_t i = 0; i < shown.columns().size(); ++i) {
      shown.source_columns.push_back(schema.columns[route.SourceOf(i)].name);
    }
    if (known != streamed.end()) {
      schema.id = known->second;
      shown.follows_former_names =
          by_history.Plan(schema).plan().schema->columns != shown.columns();
    }
    tables.push_back(std::move(shown));
  }
  return tables;
}

}  // namespace

std::vector<std::string> ShownTable::KeyNames() const {
  std::vector<std::string> names;
  names.reserve(plan.schema->key.size());
  for (const std::size_t column : plan.schema->key) names.push_back(columns()[column].name);
  return names;
}

std::vector<TablePair> PairTables(const Sides& sides, Source& today, Source& next,
                                  const Checkpoint& stored) {
  const std::vector<ShownTable> before = ShowTables(sides.today, sides.secrets, today, stored);
  const std::vector<ShownTable> after = ShowTables(sides.next, sides.secrets, next, {});
  const auto places = PairNames(NamesOf(before), NamesOf(after));
  std::vector<bool> paired(after.size());
  std::vector<TablePair> pairs;
  for (std::size_t i = 0; i < before.size(); ++i) {
    TablePair& pair = pairs.emplace_back();
    pair.today = before[i];
    if (!places[i]) continue;
    paired[*places[i]] = true;
    pair.next = after[*places[i]];
    pair.columns = PairNames(NamesOf(pair.today->columns()), NamesOf(pair.next->columns()));
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!paired[i]) pairs.emplace_back().next = after[i];
  }
  return pairs;
}

std::vector<TablePair> PairTables(const Sides& sides, const Checkpoint& stored,
                                  const WaitContext& wait) {
  return PairTables(sides, *sides.today.connectors.OpenSource(wait),
                    *sides.next.connectors.OpenSource(wait), stored);
}

}  // namespace vastcdc::handover
