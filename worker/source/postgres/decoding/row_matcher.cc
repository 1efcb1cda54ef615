#include "worker/source/postgres/decoding/row_matcher.h"

#include <algorithm>

#include "common/base/log.h"

namespace vastcdc::postgres {
namespace {

// Every table's rows come, also those of tables that are made and dropped all day.
constexpr std::size_t kMostKnownNames = 50'000;

}  // namespace

void RowMatcher::Begin(std::uint64_t xid) {
  ++transactions_;
  xid_ = xid;
  catalog_is_fresh_ = false;
  const auto before = std::exchange(versions_, parts_.versions.Get());
  if (before != versions_ || known_.size() > kMostKnownNames) known_.clear();
}

void RowMatcher::Commit(std::optional<std::uint64_t> xid, bool had_changes) {
  commits_.Note(xid.value_or(xid_));
  if (!had_changes) ++empty_transactions_;
}

std::optional<RowMessage> RowMatcher::Match(const NamedRow& row, Lsn lsn) {
  Known* known = Admit(row.table, lsn);
  if (known == nullptr) return std::nullopt;
  const auto lay = [&] { return known->shape->Lay(row, *known->today, old_values_, new_values_); };
  if (!known->shape || !lay()) {
    Reshape(*known, row);
    if (!lay()) {
      throw Error(kBadMessage, "the old and the new row of a change to {} do not agree in columns",
                  known->name.ToString());
    }
  }
  Describe(*known);
  return RowMessage{.operation = row.operation,
                    .relation = known->relation.oid,
                    .old_row = old_values_.empty() ? std::optional<RowView>() : old_values_,
                    .new_row = new_values_,
                    .marks_unlogged = true};
}

std::optional<db::Oid> RowMatcher::MatchTruncate(const SentName& table, Lsn lsn) {
  Known* known = Admit(table, lsn);
  // Under its root's name, this would empty the other partitions too.
  if (known == nullptr || known->is_partition) return std::nullopt;
  if (!known->shape) Reshape(*known, {});
  Describe(*known);
  return known->relation.oid;
}

RowMatcher::Known* RowMatcher::Admit(const SentName& table, Lsn lsn) {
  if (!std::exchange(catalog_is_fresh_, true)) ForgetAltered(lsn);
  key_.assign(table.schema).append(1, '\0').append(table.table);
  auto found = known_.find(key_);
  if (found == known_.end()) {
    Known known{.name = {std::string(NameInUtf8(table.schema, parts_.decoder)),
                         std::string(NameInUtf8(table.table, parts_.decoder))}};
    known.ancestors = parts_.catalog.PartitionAncestors(known.name);
    found = known_.emplace(key_, std::move(known)).first;
  }
  Known& known = found->second;
  if (known.transaction != transactions_) Place(known, lsn);
  return known.captured != nullptr && lsn >= known.captured->since ? &known : nullptr;
}

// Any transaction may have had DDL, of which the stream shows nothing. One poll covers all that had
// ended by then, so a stream that is behind seldom asks.
void RowMatcher::ForgetAltered(Lsn lsn) {
  if (lsn < polled_at_ && !parts_.catalog.WasOpen(xid_)) return;
  polled_at_ = parts_.catalog.Await(xid_);
  const std::set<db::Oid> altered = parts_.catalog.TakeAltered();
  const auto is_altered = [&](db::Oid oid) { return altered.contains(oid); };
  std::erase_if(known_, [&](const auto& entry) {
    const Known& known = entry.second;
    return known.ancestors.empty() || is_altered(known.relation.oid) ||
           std::ranges::any_of(known.ancestors, is_altered, &NameToday::oid);
  });
}

// Whether the stream has passed the changes that the catalog has and the versions may lack. In
// doubt it has not: the versions then keep the row, and a table that took the name is copied
// anyway.
bool RowMatcher::CatalogHolds(const Known& known, const TableVersion& remembered) {
  if (known.ancestors.empty()) return false;
  const NameToday& holder = known.ancestors.front();
  // What this transaction wrote to a table before it dropped it was never there to be seen.
  if (holder.changed_by == static_cast<std::uint32_t>(xid_) && holder.oid != remembered.own_id() &&
      parts_.catalog.Describe(remembered.own_id()).columns.empty()) {
    return true;
  }
  bool saw_one = false;
  for (const NameToday& table : known.ancestors) {
    for (const std::uint32_t xid : {table.changed_by, table.schema_changed_by}) {
      const bool seen = commits_.Saw(xid);
      if (!seen && !commits_.IsOlder(xid)) return false;
      saw_one = saw_one || seen;
    }
  }
  return saw_one;
}

// The topmost that is captured, as with publish_via_partition_root.
RowMatcher::Placement RowMatcher::PlaceByCatalog(const Known& known, Lsn lsn) {
  Placement placement;
  for (const NameToday& table : known.ancestors) {
    if (const TableVersion* captured = versions_->Find(table.oid, lsn)) {
      placement = {captured, &table.name,
                   &table != &known.ancestors.front() ? known.ancestors.front().oid : 0};
    }
    if (table.attached_by == 0 || commits_.Saw(table.attached_by)) continue;
    // Before it was attached, a delete could name a row that its root has elsewhere. What is left
    // out in error comes with the copy of the root that such a partition causes.
    if (!versions_->WasPartition(table.oid, lsn)) break;
  }
  return placement;
}

void RowMatcher::Place(Known& known, Lsn lsn) {
  const bool first = std::exchange(known.transaction, transactions_) == 0;
  const TableVersion* remembered = versions_->Find(known.name, lsn);
  // It may not have been attached yet.
  if (remembered != nullptr && remembered->root && lsn < remembered->since) remembered = nullptr;
  const Placement placement = remembered == nullptr || CatalogHolds(known, *remembered)
                                  ? PlaceByCatalog(known, lsn)
                                  : Placement{versions_->Find(remembered->id, lsn),
                                              remembered->root ? &*remembered->root : &known.name,
                                              remembered->root ? remembered->own_id() : 0};
  const TableVersion* before = std::exchange(known.captured, placement.captured);
  known.is_partition = placement.partition != 0;
  if (known.captured == nullptr) {
    if (first && known.ancestors.empty() && parts_.selection.Selects(known.name)) {
      log::Warn("changes to {} are left out: it was dropped or renamed before it had been noticed",
                known.name.ToString());
    }
    return;
  }
  if (known.is_partition) parts_.note_partition(known.captured->id, placement.partition);
  if (known.relation.oid != known.captured->id || known.relation.name != *placement.name) {
    known.relation = {.oid = known.captured->id, .name = *placement.name};
    known.today.reset();
    known.shape.reset();
  }
  if (known.shape && (known.shape->provisional() || known.captured != before ||
                      known.shaped_after != empty_transactions_)) {
    known.shape.reset();
  }
}

void RowMatcher::Reshape(Known& known, const NamedRow& row) {
  if (!known.today) {
    known.today = parts_.catalog.Describe(known.relation.oid);
    // The table's key may be new too, which only its schema shows.
    described_.erase(known.relation.oid);
  }
  const Shape& shape =
      known.shape.emplace(row,
                          ShapeSources{parts_.catalog, *known.today, *known.captured,
                                       known.is_partition, xid_, commits_},
                          parts_.decoder);
  known.shaped_after = empty_transactions_;
  known.relation.identity = shape.identity();
  known.relation.columns = shape.columns();
  known.description = 0;
}

void RowMatcher::Describe(Known& known) {
  Described& described = described_[known.relation.oid];
  if (known.description != 0 && known.description == described.number) return;
  if (described.relation != known.relation) {
    described = {known.relation, ++descriptions_};
    parts_.describe(known.relation);
  }
  known.description = described.number;
}

}  // namespace vastcdc::postgres
