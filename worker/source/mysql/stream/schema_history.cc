#include "worker/source/mysql/stream/schema_history.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/db/mysql/causes.h"
#include "worker/source/mysql/decoding/fields.h"
#include "worker/source/mysql/schema/spec_changes.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kMostMappedTables = 20'000;
constexpr Duration kWarnAgainAfter = 1min;

Repair AfterLoss(const std::string& cause) { return Repair::Of(Repair::Trigger::kLoss, 0, cause); }

bool HasNewForeignKey(const TableSpec& spec, const TableSpec& earlier) {
  return std::ranges::any_of(spec.foreign_keys, [&](const ForeignKey& key) {
    return std::ranges::none_of(earlier.foreign_keys, [&](const ForeignKey& old) {
      return std::tie(old.columns, old.parent, old.on_delete, old.on_update) ==
                 std::tie(key.columns, key.parent, key.on_delete, key.on_update) &&
             (old.parent_columns.empty() ||
              std::ranges::equal(old.parent_columns, key.parent_columns, SameName));
    });
  });
}

}  // namespace

SchemaHistory::SchemaHistory(const Pipeline& pipeline, SharedState& shared)
    : pipeline_(pipeline),
      shared_(shared),
      catalog_(shared.streamed.Get()->catalog),
      applied_until_(catalog_.applied_until),
      cascades_(shared.logs_cascades ? Cascades() : Cascades(catalog_)),
      workspace_{shared.json_style} {}

std::vector<SchemaPtr> SchemaHistory::Follow(const Statement& statement, bool is_xa) {
  if (!is_xa && statement.after < applied_until_) return {};
  Interpret(statement, pipeline_.tables, catalog_, effects_);
  if (effects_.changed) {
    catalog_.applied_until = statement.after + 1;
    catalog_.RefuseCollisions(pipeline_);
    FindCascades();
    ++revision_;
  }
  std::vector<SchemaPtr> truncated;
  for (const TableName& name : std::exchange(effects_.truncated, {})) {
    const CatalogTable* table = catalog_.Find(name);
    if (table == nullptr || !table->streamed()) continue;
    table->known ? truncated.push_back(table->definition->schema)
                 : Miss(*table, "was truncated while its definition was not known");
  }
  return truncated;
}

void SchemaHistory::FollowTableMap(const Event& event) {
  MappedTable& mapped = mapped_[TableNumberOf(event)];
  if (mapped.revision != revision_ || mapped.bytes != event.body) Map(event, mapped);
}

void SchemaHistory::Map(const Event& event, MappedTable& mapped) {
  const TableMap map = ParseTableMap(event);
  const TableName& name = map.name;
  mapped = {std::string(event.body), revision_};
  const CatalogTable* table = catalog_.Find(name);
  mapped.streamed = table == nullptr ? pipeline_.tables.selection.Selects(name) : table->streamed();
  if (mapped.streamed) MapStreamed(map, mapped);
  if (!cascades_.ancestors().contains(name)) return;
  if (!mapped.streamed && table != nullptr && table->known) {
    mapped.table = catalog_.tables().at(name);
    mapped.decoder = RowDecoder::For(map, table->spec, workspace_);
    if (!mapped.decoder) effects_.touched.insert(name);
  }
  mapped.cascades = cascades_.PlanFor(name, mapped.decoder ? &mapped.table->spec : nullptr);
}

void SchemaHistory::MapStreamed(const TableMap& map, MappedTable& mapped) {
  const TableName& name = map.name;
  const CatalogTable* table = catalog_.Find(name);
  if (table != nullptr && table->known) {
    mapped.decoder = RowDecoder::For(map, table->spec, workspace_);
    if (!mapped.decoder) misfits_.insert(name);
  }
  if (table != nullptr && !table->known) {
    if (!table->asked_for) Miss(*table, "was changed while its definition was not known");
  } else if (!mapped.decoder) {
    Forget(name, "has rows that do not fit its definition", pipeline_.tables, catalog_, effects_);
    ++revision_;
  }
  mapped.table = catalog_.tables().at(name);
}

void SchemaHistory::ReadRows(const Event& event, std::uint64_t sequence, bool is_xa,
                             Transaction& into) {
  constexpr std::uint64_t kNoTable = 0xFFFFFF;  // An empty event that ends a statement.
  const auto found = mapped_.find(TableNumberOf(event));
  if (found == mapped_.end() && TableNumberOf(event) == kNoTable) return;
  Require(found != mapped_.end(), "rows without a table map");
  MappedTable& mapped = found->second;
  // Those that no row has set off yet.
  std::vector<const CascadePlan::OnUpdate*> waiting;
  if (ChecksForeignKeys(event)) {
    const Operation operation = OperationOf(event);
    if (operation == Operation::kDelete) MergeRepairs(effects_.unlogged, mapped.cascades.on_delete);
    for (const CascadePlan::OnUpdate& one : mapped.cascades.on_update) {
      if (operation == Operation::kUpdate) waiting.push_back(&one);
    }
  }
  if (!mapped.streamed && waiting.empty()) return;
  const auto add = [&](Change& change) {
    std::erase_if(waiting, [&](const CascadePlan::OnUpdate* one) {
      const bool applies = one->AppliesTo(change);
      if (applies) MergeRepairs(effects_.unlogged, one->repairs);
      return applies;
    });
    change.log_position = sequence;
    if (mapped.streamed) into.Add(mapped.table->definition->schema, change);
  };
  if (mapped.decoder && mapped.decoder->Decode(event, std::cref(add))) return;
  for (const CascadePlan::OnUpdate* one : waiting) MergeRepairs(effects_.unlogged, one->repairs);
  if (mapped.streamed) NoteUnreadRows(mapped, is_xa);
}

void SchemaHistory::NoteUnreadRows(const MappedTable& mapped, bool is_xa) {
  const TableId id = mapped.table->id;
  if (!mapped.decoder) {
    // The copy or resync that is to bring these rows can be over before they commit.
    if (is_xa) effects_.unlogged[id].Merge(AfterLoss("has unread rows of an XA transaction"));
    return;
  }
  effects_.unlogged[id].Merge(AfterLoss("has had changes that were logged only in part"));
  effects_.warnings.insert(fmt::format(
      "RowsNotLogged: a session has logged only parts of the rows of {}, so that is resynced. Let "
      "every session use binlog_row_image = FULL, and no binlog_row_value_options",
      mapped.table->definition->schema->name.ToString()));
}

void SchemaHistory::FindCascades() {
  if (shared_.logs_cascades) return;
  const Cascades earlier = std::exchange(cascades_, Cascades(catalog_));
  // Until now, nothing has checked their definitions.
  std::ranges::set_difference(cascades_.ancestors(), earlier.ancestors(),
                              std::inserter(effects_.touched, effects_.touched.end()));
}

void SchemaHistory::Miss(const CatalogTable& table, const std::string& cause) {
  effects_.AddRepair(table.id, AfterLoss(cause));
}

void SchemaHistory::MissChanges(const std::string& cause) {
  for (const auto& [name, table] : catalog_.tables()) {
    if (table->streamed()) Miss(*table, "may have been changed by " + cause);
  }
  effects_.warnings.insert(
      fmt::format("RowsNotLogged: the binlog has {}, so all tables are resynced", cause));
}

bool SchemaHistory::Settle(std::uint64_t sequence) {
  if (mapped_.size() > kMostMappedTables) mapped_.clear();
  if (!effects_.touched.empty()) {
    std::erase_if(effects_.touched, [&](const TableName& name) {
      return !pipeline_.tables.selection.Selects(name) && !cascades_.ancestors().contains(name);
    });
    for (const TableName& name : effects_.touched) touched_at_[name] = sequence;
    shared_.Doubt(std::exchange(effects_.touched, {}));
  }
  if (const std::optional<LiveTables> live = shared_.TakeAnswer(sequence)) CompareAll(*live);
  if (!effects_.warnings.empty()) Warn();
  if (!effects_.changed && effects_.repairs.empty()) return false;
  ++revision_;
  if (effects_.changed) shared_.streamed.Set({catalog_, {sequence}});
  if (!settled_) settled_.emplace();
  MergeRepairs(*settled_, effects_.repairs);
  effects_ = {.touched = std::move(effects_.touched)};
  return true;
}

void SchemaHistory::Warn() {
  for (const std::string& warning : std::exchange(effects_.warnings, {})) {
    Instant& at = warned_at_[warning];
    if (at != Instant() && Now() - at < kWarnAgainAfter) continue;
    at = Now();
    log::Warn("{}", warning);
  }
}

void SchemaHistory::CompareAll(const LiveTables& live) {
  std::erase_if(touched_at_, [&](const auto& entry) { return entry.second <= live.from; });
  std::vector<TableName> children;
  for (const auto& [name, table] : live.tables) {
    if (!touched_at_.contains(name) && Compare(name, table)) children.push_back(name);
  }
  if (!effects_.changed) return;
  catalog_.RefuseCollisions(pipeline_);
  FindCascades();
  // Changes may have cascaded unnoticed so far.
  for (const TableName& name : children)
    MergeRepairs(effects_.repairs, cascades_.RepairsThrough(name));
}

bool SchemaHistory::Compare(const TableName& name, const LiveTable& live) {
  const CatalogTable* existing = catalog_.Find(name);
  const bool had_misfit = misfits_.erase(name) > 0;
  if (!live.spec && !live.refusal) {
    effects_.changed = effects_.changed || existing != nullptr;
    catalog_.Erase(name);
    return false;
  }
  CatalogTable table =
      existing != nullptr ? *existing : CatalogTable{.admitted = AdmitsNew(pipeline_.tables, name)};
  const bool is_alike = live.spec && ReadAlike(table.spec, *live.spec);
  table.refusal = live.refusal ? live.refusal->what() : "";
  if (had_misfit && is_alike) {
    table.refusal = Error(kTableNotSupported,
                          "the binlog has other columns for {} than the catalog", name.ToString())
                        .what();
  }
  if (!table.refusal.empty()) {
    table.known = false;
  } else if (table.known && is_alike) {
    TableSpec today = *live.spec;
    Renumber(today, table.spec);
    table.spec.foreign_keys = std::move(today.foreign_keys);
  } else {
    if (table.known && table.streamed()) {
      Miss(table, "has had DDL that the binlog does not show, or that was misread");
      effects_.warnings.insert(fmt::format(
          "DefinitionUnknown: {} has other columns than its DDL in the binlog gives it, so it is "
          "resynced",
          name.ToString()));
    }
    const TableSpec earlier = std::exchange(table.spec, *live.spec);
    Renumber(table.spec, earlier);
    table.known = true;
  }
  const bool has_news =
      HasNewForeignKey(table.spec, existing != nullptr ? existing->spec : TableSpec());
  Adopt(name, std::move(table));
  return has_news;
}

void SchemaHistory::Adopt(const TableName& name, CatalogTable table) {
  const CatalogTable* existing = catalog_.Find(name);
  if (existing != nullptr && existing->spec == table.spec && existing->known == table.known &&
      existing->refusal == table.refusal) {
    return;
  }
  table.created_after = 0;
  catalog_.Put(name, std::move(table));
  effects_.changed = true;
}

}  // namespace vastcdc::mysql
