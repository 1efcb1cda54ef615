#include "worker/source/postgres/schema/schema_history.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/offsets.h"
#include "worker/source/postgres/schema/catalog_rows.h"
#include "worker/source/postgres/schema/user_types.h"

namespace vastcdc::postgres {
namespace {

// Half of a ConfigMap. The rest of the checkpoint also grows with the number of tables.
constexpr std::size_t kMostVersionBytes = 512 << 10;

// The first part of a fingerprint, which version 1 stored too. It has the name, since under another
// a table's changes go to another topic or nowhere.
std::uint32_t HashOfEntry(const TableName& name, std::uint32_t entry) {
  const std::string digest =
      Sha256Hex(fmt::format("{} {}.{}", entry, Quote(name.schema, '"'), Quote(name.table, '"')));
  return ParseInteger<std::uint32_t>(digest.substr(0, 8), 16).value();
}

std::optional<std::int32_t> DigestIn(const ColumnDigests& digests, TableId table) {
  const auto found = digests.find(table);
  return found == digests.end() ? std::nullopt : std::optional(found->second);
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
  PollColumns(progress, state, captured);
  PollDefinitions(delivered, state, captured);
  if (database_.capabilities().uses_publication) {
    state.table_versions.clear();
    PollPublication(captured);
  } else {
    PollVersions(published, delivered, state, captured);
  }
  return captured;
}

std::set<TableId> SchemaHistory::FindOutdated(const CapturedTables& captured,
                                              const ColumnDigests& digests,
                                              const std::optional<Progress>& progress) const {
  std::set<TableId> outdated;
  for (const auto& [id, table] : captured.tables) {
    const auto known = known_.find(id);
    if (known == known_.end() || known->second.name != table.name ||
        known->second.digest != DigestIn(digests, id)) {
      outdated.insert(id);
    }
  }
  if (!hides_any_) return outdated;
  // A table that has been renamed out of the selection can come back, and its rules with it.
  const auto follow = [&](const auto& by_id) {
    for (const auto& [id, entry] : by_id) {
      if (!captured.tables.contains(id)) outdated.insert(id);
    }
  };
  follow(known_);
  if (progress && progress->tables) follow(progress->tables->names);
  return outdated;
}

// This also notices changes to columns that no row has followed yet.
void SchemaHistory::PollColumns(const std::optional<Progress>& progress, SourceState& state,
                                CapturedTables& captured) {
  ColumnDigests digests = ReadColumnDigests(database_, IdsOf(captured));
  const std::set<TableId> outdated = FindOutdated(captured, digests, progress);
  std::map<TableId, TableColumns> today = ReadTableColumns(database_, outdated);
  std::erase_if(known_, [&](const auto& entry) {
    const TableId id = entry.first;
    return !today.contains(id) && (outdated.contains(id) || !captured.tables.contains(id));
  });
  for (auto& [id, table] : today) {
    KnownTable& known = known_[id];
    const auto before = known.digest ? known.digest : DigestIn(state.column_digests, id);
    const auto digest = DigestIn(digests, id);
    if (before && digest && before != digest) {
      captured.column_changes.push_back(
          DescribeColumnChange(table.names.name, known.columns, table.definitions));
    }
    known = {table.names.name, digest, std::move(table.definitions)};
    if (hides_any_) known.names = std::make_shared<const TableNames>(std::move(table.names));
  }
  for (const auto& [id, known] : known_) {
    if (known.names) captured.names[id] = known.names;
  }
  state.column_digests = std::move(digests);
}

void SchemaHistory::PollDefinitions(std::optional<Lsn> delivered, SourceState& state,
                                    CapturedTables& captured) {
  const std::set<TableId> ids = IdsOf(captured);
  const db::TableKeys keys = db::ReadPrimaryKeys(database_, ids);
  const UserTypes types = ReadTypesOfTables(database_, ids);
  const Lsn read_by = db::ReadWalEnd(database_);
  captured.read_by = OffsetOf(read_by);

  Definitions definitions = *shared_->definitions.Get();
  definitions.keys.Update(state.keys, keys, read_by, delivered);
  definitions.types.Update(state.types, types, read_by, delivered);
  state.keys = definitions.keys.current;
  state.types = definitions.types.current;
  shared_->definitions.Set(std::move(definitions));
}

void SchemaHistory::PollPublication(CapturedTables& captured) {
  const std::string& publication = pipeline_.source.publication.name;
  const std::set<TableId> ids = IdsOf(captured);
  auto entries = db::ReadPublicationEntries(database_, publication);
  auto edits = db::ReadPublicationEdits(database_, publication, ids);
  std::map<db::Oid, db::Oid> files;
  if (database_.capabilities().hides_truncate) files = db::ReadFileDigests(database_, ids);
  for (auto& [id, table] : captured.tables) {
    table.fingerprint = {HashOfEntry(table.name, entries[id]), edits[id], files[id]};
  }
}

void SchemaHistory::PollVersions(const db::Published& published, std::optional<Lsn> delivered,
                                 SourceState& state, CapturedTables& captured) {
  if (!has_versions_) shared_->versions.Set(TableVersions(state.table_versions));
  std::vector<CatalogRow> today = ReadCatalogRows(database_, published);
  const UnloggedChangeRules rules{
      .read_by = db::ReadWalEnd(database_),
      .hides_truncate = database_.capabilities().hides_truncate,
      .can_be_unlogged = database_.capabilities().can_set_unlogged,
      .may_have_rows = std::bind_front(MayHaveRows, std::ref(database_))};
  const std::shared_ptr<const TableVersions> before = shared_->versions.Get();
  TableVersions versions =
      before->Next(FindUnloggedChanges(*before, std::move(today), rules), rules.read_by, delivered);

  // Kafka could remember a copy whose table the checkpoint lacks. The next worker would then
  // capture it from a later position, and pass over changes. The first poll is stored before any
  // copy.
  const bool first = !std::exchange(has_versions_, true);
  const std::set<TableId> stored = MembersOf(state.table_versions);
  for (const TableVersion& version : versions.entries()) {
    if (version.until || version.root) continue;
    CapturedTable& table = captured.tables.at(version.id);
    table.fingerprint = {HashOfEntry(table.name, version.storage.unlogged_changes)};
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
