#include "worker/handover/table_pairs.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/schema_map.h"
#include "common/spec/subscriptions.h"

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

// Those that the source streams, or would.
std::map<TableId, TableSchema> ListTables(const Side& side, Source& source,
                                          const Checkpoint& stored) {
  // While `default` is off, nothing keeps the top level's definitions up to date.
  const bool can_tell = stored.progress && stored.selection && !side.pipeline.subscription.paused;
  const std::map<TableName, TableId> streamed =
      StreamedTables(can_tell ? stored.progress->tables : SharedTables());
  std::map<TableId, TableSchema> tables;
  for (auto& [id, table] : side.inspect_tables(source.ListReadable())) {
    const TableName& name = table.schema.name;
    const bool is_held_back =
        !streamed.empty() && !streamed.contains(name) && stored.selection->Selects(name);
    if (!table.refusal && !is_held_back) tables[id] = std::move(table.schema);
  }
  return tables;
}

bool ShowsTheSame(const Route& a, const Route& b) {
  const auto parts = [](const RowFilter::Test& test) {
    return std::tie(test.column, test.op, test.keys);
  };
  return a.plan().schema->columns == b.plan().schema->columns &&
         std::ranges::equal(a.filter().tests(), b.filter().tests(), {}, parts, parts);
}

// Shows tables as one subscription gets them on one side.
class TableShower {
 public:
  TableShower(const Side& side, const Pipeline& subscription, const SecretReader& secrets,
              const Checkpoint& stored)
      : side_(side),
        stored_(stored),
        by_manifest_(subscription, secrets),
        by_history_(by_manifest_.AsOf(stored.progress)),
        streamed_(StreamedTables(by_history_.tables())) {}

  std::vector<ShownTable> ShowAll(const std::map<TableId, TableSchema>& listed) {
    const Pipeline& subscription = by_manifest_.pipeline();
    std::vector<ShownTable> tables;
    for (const auto& [id, schema] : listed) {
      if (!by_manifest_.Selects(schema.name) || IsHeldBack(schema)) continue;
      ShownTable& shown = tables.emplace_back(
          ShownTable{&subscription, id, ManifestName(subscription.source, schema.name)});
      try {
        Show(schema, shown);
      } catch (const Error& error) {
        shown.misfit = error;
      }
    }
    return tables;
  }

 private:
  // From a listed subscription. A table that the manifest has only just named will be taken in.
  [[nodiscard]] bool IsHeldBack(const TableSchema& schema) const {
    const SharedTables& own = by_history_.tables();
    const auto selects = [&](const std::optional<TableSelection>& earlier) {
      return earlier && earlier->Selects(schema.name);
    };
    if (!own || streamed_.contains(schema.name) || !selects(own->state.selection) ||
        !selects(stored_.selection)) {
      return false;
    }
    if (!own->state.missed_since && !streamed_.empty()) return true;
    // One that is set aside will judge the table on its return.
    TableSchema unknown = schema;
    unknown.id = 0;
    return by_history_.LeftOutFor(unknown).has_value();
  }

  void Show(const TableSchema& schema, ShownTable& shown) {
    std::optional<Route> streamed;
    if (const auto known = streamed_.find(schema.name); known != streamed_.end()) {
      TableSchema tracked = schema;
      tracked.id = known->second;
      streamed = by_history_.Plan(tracked);
    }
    // It stays so if only the former names make the rules fit.
    shown.follows_former_names = streamed.has_value();
    const Route route = by_manifest_.Plan(schema);
    shown.follows_former_names = streamed && !ShowsTheSame(*streamed, route);
    if (!types_of_) types_of_ = side_.types_for(by_manifest_.pipeline());
    shown.types = types_of_(route.plan());
    shown.plan = route.plan();
    shown.filter = route.filter();
    for (std::size_t i = 0; i < shown.columns().size(); ++i) {
      shown.source_columns.push_back(schema.columns[route.SourceOf(i)].name);
    }
  }

  const Side& side_;
  const Checkpoint& stored_;
  const Subscription by_manifest_;
  const Subscription by_history_;
  const std::map<TableName, TableId> streamed_;  // With their ids in the checkpoint.
  TypeFinder types_of_;
};

void AddPairs(std::vector<ShownTable> before, std::vector<ShownTable> after, bool has_consumers,
              std::vector<TablePair>& pairs) {
  const auto places = PairNames(NamesOf(before), NamesOf(after));
  std::vector<bool> paired(after.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    TablePair& pair = pairs.emplace_back(
        TablePair{.today = std::move(before[i]), .has_consumers = has_consumers});
    if (!places[i]) continue;
    paired[*places[i]] = true;
    pair.next = std::move(after[*places[i]]);
    if (!pair.is_comparable()) continue;
    pair.columns = PairNames(NamesOf(pair.today->columns()), NamesOf(pair.next->columns()));
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!paired[i]) pairs.push_back({.next = std::move(after[i]), .has_consumers = has_consumers});
  }
}

}  // namespace

std::string TablePair::subscription() const {
  const SubscriptionSpec& spec = either().subscription->subscription;
  return spec.is_default() ? "" : spec.name;
}

std::vector<std::string> ShownTable::KeyNames() const {
  std::vector<std::string> names;
  names.reserve(plan.schema->key.size());
  for (const std::size_t column : plan.schema->key) names.push_back(columns()[column].name);
  return names;
}

std::vector<TablePair> PairTables(const Sides& sides, Source& today, Source& next,
                                  const Checkpoint& stored) {
  const Checkpoint blank;
  const auto before = ListTables(sides.today, today, stored);
  const auto after = ListTables(sides.next, next, blank);
  const std::vector<const Pipeline*> of_today = SubscriptionsOf(sides.today.pipeline);
  const std::vector<const Pipeline*> of_next = SubscriptionsOf(sides.next.pipeline);
  std::vector<TablePair> pairs;
  for (std::size_t i = 0; i < of_today.size(); ++i) {
    const SubscriptionSpec& spec = of_today[i]->subscription;
    AddPairs(TableShower(sides.today, *of_today[i], sides.secrets, stored).ShowAll(before),
             TableShower(sides.next, *of_next[i], sides.secrets, blank).ShowAll(after),
             spec.is_default() || !stored.progress || stored.progress->TablesOf(spec.name), pairs);
  }
  return pairs;
}

std::vector<TablePair> PairTables(const Sides& sides, const Checkpoint& stored,
                                  const WaitContext& wait) {
  return PairTables(sides, *sides.today.connectors.OpenSource(wait),
                    *sides.next.connectors.OpenSource(wait), stored);
}

}  // namespace vastcdc::handover
