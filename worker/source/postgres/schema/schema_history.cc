#include "worker/source/postgres/schema/schema_history.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/offsets.h"
#include "worker/model/causes.h"
#include "worker/source/postgres/schema/catalog_rows.h"
#include "worker/source/postgres/schema/ddl_watch.h"
#include "worker/source/postgres/schema/row_effects.h"
#include "worker/source/postgres/schema/table_definitions.h"
#include "worker/source/postgres/schema/table_names.h"
#include "worker/source/postgres/schema/user_types.h"

namespace vastcdc::postgres {
namespace {

// Half of a ConfigMap. The rest of the checkpoint also grows with the number of tables.
constexpr std::size_t kMostVersionBytes = 512 << 10;

// The only part of the fingerprints that version 1 stored.
std::uint32_t HashOfEntry(const TableName& name, std::uint32_t entry) {
  return ShortDigest(
      fmt::format("{} {}.{}", entry, Quote(name.schema, '"'), Quote(name.table, '"')));
}

}  // namespace

std::set<TableId> IdsOf(const CapturedTables& captured) {
  std::set<TableId> ids;
  for (const auto& [id, table] : captured.tables) ids.insert(ids.end(), id);
  return ids;
}

std::set<TableId> SchemaHistory::Members(const SourceState& stored) const {
  return MembersOf(has_versions_ ? shared_->versions.Get()->entries() : stored.table_versions);
}

CapturedTables SchemaHistory::Poll(const db::Published& published,
                                   const std::optional<Progress>& progress, SourceState& state) {
  CapturedTables captured;
  for (const auto& [id, name] : published.tables) captured.tables[id] = {name};
  const auto delivered = progress ? std::optional(LsnOf(progress->offset)) : std::nullopt;
  captured.others = published.others;
  captured.not_streamed = published.not_streamed;
  const bool uses_publication = database_.capabilities().uses_publication;
  if (uses_publication) PollPublication(progress, captured);
  PollTables(published, captured);
  if (hides_any_) PollNames(progress, captured);
  PollKeysAndTypes(delivered, state, captured);
  if (uses_publication) {
    state.table_versions.clear();
  } else {
    PollVersions(published, delivered, state, captured);
  }
  return captured;
}

void SchemaHistory::PollTables(const db::Published& published, CapturedTables& captured) {
  CatalogTraces traces = ReadTracesOf(captured);
  if (std::exchange(types_, traces.types) != traces.types) ++shared_->types_revision;
  std::erase_if(known_, [&](const auto& entry) { return !traces.tables.contains(entry.first); });
  ReadOutdated(traces, captured);

  const db::Capabilities& can = database_.capabilities();
  const std::uint32_t database_version = watches_all_ddl() ? ReadDatabaseVersion(database_) : 0;
  auto blindness = std::make_shared<std::map<TableId, Blindness>>();
  for (auto& [id, today] : traces.tables) {
    KnownTable& known = known_[id];
    CapturedTable& table = captured.tables.at(id);
    today.storage.database_version = database_version;
    if (!known.storage || *known.storage != today.storage) {
      known.storage = std::make_shared<const TableStorage>(std::move(today.storage));
    }
    table.storage = known.storage;
    if (known.definition && known.definition->version == today.version &&
        known.definition->schema->name == table.name) {
      table.definition = known.definition;
    }
    table.filled_columns = std::move(today.filled_columns);
    (*blindness)[id] = {.truncate = can.hides_truncate || published.lacks_truncate,
                        .unlogged_table = can.can_set_unlogged && !entries_.contains(id),
                        .unlogged_partition = can.can_set_unlogged,
                        .exchanged_table = today.exchangeable,
                        .exchanged_partition = !can.partitions_are_tables,
                        .other_name = !can.uses_publication};
  }
  captured.find_repair = [blindness](TableId id, const TableStorage& before,
                                     const CapturedTable& table, Horizon horizon) {
    return FindRepair(id, before, *table.storage,
                      table.definition ? table.definition->schema.get() : nullptr,
                      blindness->at(id), horizon);
  };
}

CatalogTraces SchemaHistory::ReadTracesOf(const CapturedTables& captured) {
  CatalogTraces traces = ReadTraces(database_, IdsOf(captured), /*with_bounds=*/!hides_any_);
  for (auto& [id, table] : traces.tables) {
    // A publication's entry can list the columns.
    if (entries_.contains(id))
      table.version = ShortDigest(fmt::format("{} {}", table.version, entries_.at(id)));
  }
  return traces;
}

void SchemaHistory::ReadOutdated(const CatalogTraces& traces, const CapturedTables& captured) {
  std::set<TableId> outdated;
  for (const auto& [id, today] : traces.tables) {
    if (known_[id].read_version != today.version) outdated.insert(id);
  }
  if (outdated.empty()) return;
  auto definitions = ReadDefinitions(database_, outdated, pipeline_.source);
  if (hides_any_) {
    for (auto& [id, names] : ReadTableNames(database_, outdated)) {
      known_[id].names = std::make_shared<const TableNames>(std::move(names));
    }
  }
  // That took several statements, and DDL can have come between them.
  database_.catalog_cache().Clear();
  const CatalogTraces again = ReadTracesOf(captured);
  bool renamed_schema = false;
  for (const TableId id : outdated) {
    const TableTraces& today = traces.tables.at(id);
    if (!again.tables.contains(id) || again.tables.at(id).version != today.version) continue;
    KnownTable& known = known_.at(id);
    known.read_version = today.version;
    if (!definitions.contains(id)) continue;
    TableDefinition& definition = definitions.at(id);
    renamed_schema =
        renamed_schema ||
        (known.definition && known.storage->name_version == today.storage.name_version &&
         known.definition->schema->name.schema != definition.schema->name.schema);
    definition.version = today.version;
    known.definition = std::make_shared<const TableDefinition>(std::move(definition));
  }
  // pgoutput does not describe the schema's tables again.
  if (renamed_schema && database_.capabilities().uses_publication) {
    throw Error(kReconnecting, "a schema has been renamed");
  }
}

void SchemaHistory::PollNames(const std::optional<Progress>& progress, CapturedTables& captured) {
  for (const auto& [id, known] : known_) {
    if (known.names) captured.names[id] = known.names;
  }
  // A table that has been renamed out of the selection can come back, and its rules with it.
  std::set<TableId> away = named_;
  if (progress && progress->tables) {
    for (const auto& [id, history] : progress->tables->names) away.insert(id);
  }
  if (progress && progress->subscriptions) {
    for (const auto& [name, tables] : progress->subscriptions->by_name) {
      for (const auto& [id, history] : tables->names) away.insert(id);
    }
  }
  std::erase_if(away, [&](TableId id) { return captured.tables.contains(id); });
  for (auto& [id, names] : ReadTableNames(database_, away)) {
    captured.names[id] = std::make_shared<const TableNames>(std::move(names));
  }
  named_.clear();
  for (const auto& [id, names] : captured.names) named_.insert(id);
}

void SchemaHistory::PollKeysAndTypes(std::optional<Lsn> delivered, SourceState& state,
                                     CapturedTables& captured) {
  const std::set<TableId> ids = IdsOf(captured);
  const db::TableKeys keys = db::ReadPrimaryKeys(database_, ids);
  const UserTypes types = ReadTypesOfTables(database_, ids);
  const Lsn read_by = db::ReadWalEnd(database_);
  captured.read_by = OffsetOf(read_by);

  Definitions definitions = *shared_->definitions.Get();
  definitions.keys.Update(state.keys, keys, read_by, delivered);
  definitions.keyless_from.merge(state.keyless_from);
  definitions.NoteKeyless(keys, read_by);
  state.keyless_from = definitions.keyless_from;
  definitions.types.Update(state.types, types, read_by, delivered);
  state.keys = definitions.keys.current;
  state.types = definitions.types.current;
  shared_->definitions.Set(std::move(definitions));
}

void SchemaHistory::PollPublication(const std::optional<Progress>& progress,
                                    CapturedTables& captured) {
  const std::string& publication = pipeline_.source.publication.name;
  entries_ = db::ReadPublicationEntries(database_, publication);
  auto edits = db::ReadPublicationEdits(database_, publication, IdsOf(captured));
  for (auto& [id, table] : captured.tables) {
    const db::Oid entry = entries_.contains(id) ? entries_.at(id) : 0;
    const bool is_version_1 = progress && progress->tables && progress->tables->knows(id) &&
                              progress->tables->fingerprints.at(id).size() == 1;
    table.fingerprint = {is_version_1 ? HashOfEntry(table.name, entry) : 0, edits[id], entry + 1};
  }
}

void SchemaHistory::PollVersions(const db::Published& published, std::optional<Lsn> delivered,
                                 SourceState& state, CapturedTables& captured) {
  if (!has_versions_) shared_->versions.Set(TableVersions(state.table_versions));
  std::vector<CatalogRow> today = ReadCatalogRows(database_, published);
  const Lsn read_by = db::ReadWalEnd(database_);
  const std::shared_ptr<const TableVersions> before = shared_->versions.Get();
  TableVersions versions =
      before->Next(MarkJoinedPartitions(*before, std::move(today), read_by), read_by, delivered);

  // Kafka could remember a copy whose table the checkpoint lacks. The next worker would then
  // capture it from a later position, and pass over changes. The first poll is stored before any
  // copy.
  const bool first = !std::exchange(has_versions_, true);
  const std::set<TableId> stored = MembersOf(state.table_versions);
  for (const TableVersion& version : versions.entries()) {
    if (version.until || version.root) continue;
    CapturedTable& table = captured.tables.at(version.id);
    // It changes if the table has not been captured for a while.
    table.fingerprint = {0, static_cast<std::uint32_t>(version.since.offset())};
    table.ready = first || stored.contains(version.id);
  }

  state.table_versions = versions.entries();
  // New versions make the stream forget what it has looked up.
  if (versions.entries() != before->entries()) shared_->versions.Set(std::move(versions));
  if (!ShrinkToFit(state.table_versions, kMostVersionBytes) &&
      !std::exchange(warned_of_size_, true)) {
    log::Warn(
        "CheckpointLarge: {} names of tables and partitions take more than {} KiB of the "
        "checkpoint, and a ConfigMap holds 1 MiB. Divide the tables among several pipelines",
        state.table_versions.size(), kMostVersionBytes >> 10U);
  }
}

}  // namespace vastcdc::postgres
