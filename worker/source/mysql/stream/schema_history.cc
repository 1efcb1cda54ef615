#include "worker/source/mysql/stream/schema_history.h"

#include "common/base/log.h"
#include "common/db/mysql/causes.h"
#include "worker/source/mysql/decoding/fields.h"
#include "worker/source/mysql/schema/spec_changes.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kMostMappedTables = 20'000;
constexpr Duration kWarnAgainAfter = 1min;

Repair AfterLoss(const std::string& cause) { return Repair::Of(Repair::Trigger::kLoss, 0, cause); }

}  // namespace

SchemaHistory::SchemaHistory(const Pipeline& pipeline, SharedState& shared)
    : pipeline_(pipeline),
      shared_(shared),
      catalog_(shared.streamed.Get()->catalog),
      applied_until_(catalog_.applied_until) {}

std::vector<SchemaPtr> SchemaHistory::Follow(const Statement& statement) {
  if (statement.after < applied_until_) return {};
  Interpret(statement, pipeline_.tables, catalog_, effects_);
  if (effects_.changed) {
    catalog_.applied_until = statement.after + 1;
    catalog_.RefuseCollisions(pipeline_);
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
  if (table == nullptr ? !pipeline_.tables.selection.Selects(name) : !table->streamed()) return;
  if (table != nullptr && table->known) {
    mapped.table = catalog_.tables().at(name);
    mapped.decoder = RowDecoder::For(map, table->spec, charsets_);
    if (mapped.decoder) return;
    misfits_.insert(name);
  }
  if (table == nullptr || table->known) {
    Forget(name, "has rows that do not fit its definition", pipeline_.tables, catalog_, effects_);
    ++revision_;
  } else if (!table->asked_for) {
    Miss(*table, "was changed while its definition was not known");
  }
}

void SchemaHistory::ReadRows(const Event& event, std::uint64_t sequence, Transaction& into) {
  constexpr std::uint64_t kNoTable = 0xFFFFFF;  // An empty event that ends a statement.
  const auto found = mapped_.find(TableNumberOf(event));
  if (found == mapped_.end() && TableNumberOf(event) == kNoTable) return;
  Require(found != mapped_.end(), "rows without a table map");
  MappedTable& mapped = found->second;
  if (!mapped.decoder) return;
  const SchemaPtr& schema = mapped.table->definition->schema;
  const auto add = [&](Change& change) {
    change.log_position = sequence;
    into.Add(schema, change);
  };
  if (mapped.decoder->Decode(event, add)) return;
  Miss(*mapped.table, "has had changes that were logged only in part");
  effects_.warnings.push_back(fmt::format(
      "RowsNotLogged: a session has logged only parts of the rows of {}, so that is resynced. Let "
      "every session use binlog_row_image = FULL, and no binlog_row_value_options",
      schema->name.ToString()));
}

void SchemaHistory::Miss(const CatalogTable& table, const std::string& cause) {
  effects_.AddRepair(table.id, AfterLoss(cause));
}

void SchemaHistory::MissChanges(const std::string& cause) {
  for (const auto& [name, table] : catalog_.tables()) {
    if (table->streamed()) Miss(*table, "may have been changed by " + cause);
  }
  effects_.warnings.push_back(
      fmt::format("RowsNotLogged: the binlog has {}, so all tables are resynced", cause));
}

bool SchemaHistory::Settle(std::uint64_t sequence) {
  if (mapped_.size() > kMostMappedTables) mapped_.clear();
  if (!effects_.touched.empty()) {
    std::erase_if(effects_.touched,
                  [&](const TableName& name) { return !pipeline_.tables.selection.Selects(name); });
    for (const TableName& name : effects_.touched) touched_at_[name] = sequence;
    shared_.Doubt(std::exchange(effects_.touched, {}));
  }
  if (const std::optional<LiveTables> live = shared_.TakeAnswer(sequence)) {
    std::erase_if(touched_at_, [&](const auto& entry) { return entry.second <= live->from; });
    for (const auto& [name, table] : live->tables) {
      if (!touched_at_.contains(name)) Compare(name, table);
    }
    if (effects_.changed) catalog_.RefuseCollisions(pipeline_);
  }
  if (!effects_.changed && effects_.repairs.empty()) return false;
  for (const std::string& warning : effects_.warnings) {
    Instant& at = warned_at_[warning];
    if (at != Instant() && Now() - at < kWarnAgainAfter) continue;
    at = Now();
    log::Warn("{}", warning);
  }
  ++revision_;
  if (effects_.changed) shared_.streamed.Set({catalog_, {sequence}});
  if (!settled_) settled_.emplace();
  for (const auto& [id, repair] : effects_.repairs) (*settled_)[id].Merge(repair);
  effects_ = {};
  return true;
}

void SchemaHistory::Compare(const TableName& name, const LiveTable& live) {
  const CatalogTable* existing = catalog_.Find(name);
  const bool had_misfit = misfits_.erase(name) > 0;
  if (!live.spec && !live.refusal) {
    effects_.changed = effects_.changed || existing != nullptr;
    return catalog_.Erase(name);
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
    table.spec.cascades = live.spec->cascades;
  } else {
    if (table.known && table.streamed()) {
      Miss(table, "has had DDL that the binlog does not show, or that was misread");
      effects_.warnings.push_back(fmt::format(
          "DefinitionUnknown: {} has other columns than its DDL in the binlog gives it, so it is "
          "resynced",
          name.ToString()));
    }
    const TableSpec earlier = std::exchange(table.spec, *live.spec);
    Renumber(table.spec, earlier);
    table.known = true;
  }
  Adopt(name, std::move(table));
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
