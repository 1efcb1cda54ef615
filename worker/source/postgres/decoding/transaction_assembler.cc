#include "worker/source/postgres/decoding/transaction_assembler.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/db/postgres/offsets.h"
#include "worker/source/causes.h"
#include "worker/source/postgres/decoding/frames.h"
#include "worker/source/postgres/decoding/row_schema.h"

namespace vastcdc::postgres {

TransactionAssembler::TransactionAssembler(AssemblerOptions options, TableCatalog& catalog,
                                           NamedStream named)
    : options_(std::move(options)),
      catalog_(catalog),
      text_decoder_(options_.raw_encoding.empty()
                        ? std::move(named.text)
                        : std::make_unique<db::Transcoder>(options_.raw_encoding, "UTF-8")),
      named_decoder_(std::move(named.decoder)),
      checker_(text_decoder_.get()),
      position_(options_.start),
      transaction_(options_.spool) {
  if (!named_decoder_) return;
  matcher_.emplace(MatcherParts{
      *named.catalog, *named.versions, options_.selection, text_decoder_.get(),
      [this](const RelationMessage& message) { OnRelation(message); },
      [this](TableId root, db::Oid partition) { partitions_.emplace_back(root, partition); }});
}

std::optional<Batch> TransactionAssembler::Feed(std::string_view frame) {
  const Frame parsed = ParseFrame(frame);
  if (const auto* keepalive = std::get_if<Keepalive>(&parsed)) {
    // A server that has just started decodes again what lies before the slot's position.
    if (open_ || keepalive->position <= position_) return std::nullopt;
    position_ = keepalive->position;
    return Batch{.end = OffsetOf(position_)};
  }
  const auto& data = std::get<DataFrame>(parsed);
  if (named_decoder_) return OnNamed(named_decoder_->Decode(data.message, data.lsn), data.lsn);

  Message message = decoder_.Decode(data.message);
  if (const auto* row = std::get_if<RowMessage>(&message)) {
    OnRow(*row, data.lsn);
  } else if (const auto* begin = std::get_if<BeginMessage>(&message)) {
    OnBegin(*begin);
  } else if (const auto* commit = std::get_if<CommitMessage>(&message)) {
    return OnCommit(*commit);
  } else if (auto* relation = std::get_if<RelationMessage>(&message)) {
    DecodeNames(*relation);
    described_before_ = std::exchange(described_last_, relation->oid);
    OnRelation(std::move(*relation));
  } else if (const auto* truncate = std::get_if<TruncateMessage>(&message)) {
    OnTruncate(*truncate, data.lsn);
  }
  return std::nullopt;
}

// A change counts whether or not its table is captured, so that a replay has the same commits.
std::optional<Batch> TransactionAssembler::OnNamed(const NamedMessage& message, Lsn lsn) {
  RowMatcher& matcher = *matcher_;
  if (const auto* named = std::get_if<NamedRow>(&message)) {
    NoteChange(lsn);
    if (const auto row = matcher.Match(*named, lsn)) OnRow(*row, lsn);
  } else if (const auto* begin = std::get_if<BeginMessage>(&message)) {
    OnBegin(*begin);
    matcher.Begin(begin->xid);
  } else if (const auto* commit = std::get_if<CommitMessage>(&message)) {
    Batch batch = OnCommit(*commit);
    matcher.Commit(commit->xid, batch.info.has_value());
    return batch;
  } else if (const auto* truncate = std::get_if<NamedTruncate>(&message)) {
    NoteChange(lsn);
    for (const SentName& table : truncate->tables) {
      if (const auto oid = matcher.MatchTruncate(table, lsn)) OnTruncate({{*oid}}, lsn);
    }
  }
  return std::nullopt;
}

void TransactionAssembler::OnBegin(const BeginMessage& begin) {
  if (open_ == begin) return;  // openGauss repeats it before each DDL message.
  if (open_) {
    throw Error(kUnpairedTransaction, "transaction {} began before {} had committed", begin.xid,
                open_->xid);
  }
  open_ = begin;
  catalog_.MoveTo(position_);
  last_change_.reset();
  transaction_.Clear();
  unselected_.clear();
  partitions_.clear();
  if (options_.types_revision == nullptr) return;
  const std::uint64_t revision = *options_.types_revision;
  if (std::exchange(types_revision_, revision) == revision) return;
  for (auto& [oid, relation] : relations_) relation.schema = nullptr;
}

Batch TransactionAssembler::OnCommit(const CommitMessage& commit) {
  if (!open_) {
    throw Error(kUnpairedTransaction, "the commit at {} had no begin", commit.end.ToString());
  }
  const BeginMessage begin = *std::exchange(open_, std::nullopt);
  const std::uint64_t xid = commit.xid.value_or(begin.xid);
  if (begin.xid != 0 && xid != begin.xid) {
    throw Error(kCommitMismatch, "transaction {} began, and {} committed", begin.xid, xid);
  }
  if (!begin.announces_commit && last_change_ >= commit.end) {
    throw Error(kRowPastCommit, "transaction {} has a change past its commit at {}", xid,
                commit.end.ToString());
  }
  if (begin.announces_commit && (commit.commit_lsn != begin.commit_lsn ||
                                 commit.time != begin.time || commit.end <= commit.commit_lsn)) {
    throw Error(kCommitMismatch, "transaction {} announced a commit at {}, and another came: {}",
                begin.xid, begin.commit_lsn.ToString(), commit.commit_lsn.ToString());
  }
  if (commit.end <= position_) {
    throw Error(kCommitOutOfOrder, "transaction {} committed at {}, after the stream had passed {}",
                xid, commit.end.ToString(), position_.ToString());
  }
  position_ = commit.end;
  if (!last_change_) return {.end = OffsetOf(position_)};
  return {.end = OffsetOf(position_),
          .info = SourceInfo{.xid = xid,
                             .committed_at = commit.time,
                             .commit_id = commit.csn.value_or(begin.csn.value_or(xid)),
                             .commit_start = commit.commit_lsn.offset()},
          .changes = &speculative_.Remove(transaction_),
          .unselected = unselected_,
          .partitions = partitions_};
}

void TransactionAssembler::OnRelation(RelationMessage message) {
  Relation& relation = relations_[message.oid];
  relation.selected = options_.selection.Selects(message.name);
  relation.message = std::move(message);
  relation.schema = nullptr;
}

void TransactionAssembler::OnRow(const RowMessage& row, Lsn lsn) {
  NotePartition(row.relation);
  Relation* relation = Admit(row.relation, lsn);
  if (relation == nullptr) return;
  const auto is_unchanged = [](const Value& value) {
    return value.state == Value::State::kUnchanged;
  };
  if (row.operation == Operation::kInsert && options_.look_up &&
      row.new_row.size() == relation->schema->columns.size() &&
      std::ranges::any_of(row.new_row, is_unchanged)) {
    OnPartialInsert(row, *relation, lsn);
  } else {
    Add(row, *relation, lsn);
  }
}

// An update that brings a row into a publication's row filter comes as an insert, and still lacks
// the large values that it left alone. If one has changed since, the stream will bring that too.
void TransactionAssembler::OnPartialInsert(const RowMessage& row, Relation& relation, Lsn lsn) {
  std::vector<std::size_t> lacking;
  for (std::size_t i = 0; i < row.new_row.size(); ++i) {
    if (row.new_row[i].state == Value::State::kUnchanged) lacking.push_back(i);
  }
  const auto found = options_.look_up(open_->xid, *relation.schema, row.new_row, lacking);
  if (!found) {
    log::Warn(
        "ValueUnavailable: a row of {} entered the publication's row filter without its large "
        "values, and can no longer be read under that key. It is sent as an update",
        relation.schema->name.ToString());
    return Add({.operation = Operation::kUpdate, .new_row = row.new_row}, relation, lsn);
  }
  std::vector<Value> values(row.new_row.begin(), row.new_row.end());
  for (std::size_t i = 0; i < lacking.size(); ++i) {
    const std::optional<std::string>& text = found->at(i);
    values[lacking[i]] = text ? Value{Value::State::kText, *text} : Value();
  }
  Add({.new_row = values}, relation, lsn);
}

void TransactionAssembler::Add(const RowMessage& row, Relation& relation, Lsn lsn) {
  Change change = CheckByOwnSchema(checker_, row, relation, catalog_, open_->xid);
  // To stop would not bring back what was never logged.
  if (!options_.key_is_enough && change.row_error == RowError::kNone &&
      !std::ranges::all_of(change.before, &Value::known) &&
      warned_of_old_rows_.insert(relation.schema->id).second) {
    log::Warn(
        "OldRowIncomplete: {} or one of its partitions lacked REPLICA IDENTITY FULL, so changes "
        "are sent with no more of their old rows than was logged",
        relation.schema->name.ToString());
  }
  // Such a change stays, so that the later ones have the same positions in every stream.
  if (change.row_error != RowError::kNone && options_.misread.contains(relation.schema->id)) {
    change.row_error = RowError::kMisread;
  }
  change.log_position = lsn.offset();
  if (options_.has_replace) speculative_.Note(change, transaction_.size());
  transaction_.Add(relation.schema, change);
}

void TransactionAssembler::OnTruncate(const TruncateMessage& truncate, Lsn lsn) {
  described_before_ = described_last_ = 0;
  for (const db::Oid oid : truncate.relations) {
    if (const Relation* relation = Admit(oid, lsn)) {
      transaction_.Add(relation->schema,
                       {.operation = Operation::kTruncate, .log_position = lsn.offset()});
    }
  }
}

void TransactionAssembler::NoteChange(Lsn lsn) {
  if (!open_) {
    throw Error(kUnpairedTransaction, "the change at {} is in no transaction", lsn.ToString());
  }
  if (open_->announces_commit && lsn > open_->commit_lsn) {
    throw Error(kRowPastCommit, "transaction {} has a change at {}, past its commit at {}",
                open_->xid, lsn.ToString(), open_->commit_lsn.ToString());
  }
  last_change_ = std::max(lsn, last_change_.value_or(lsn));
}

Relation* TransactionAssembler::Admit(db::Oid oid, Lsn lsn) {
  NoteChange(lsn);
  const auto found = relations_.find(oid);
  if (found == relations_.end()) {
    throw Error(kUnknownRelation, "the change at {} is to table {}, which was never described",
                lsn.ToString(), oid);
  }
  Relation& relation = found->second;
  if (!relation.selected) {
    if (std::ranges::count(unselected_, oid) == 0) unselected_.push_back(oid);
    return nullptr;
  }
  if (!relation.schema) {
    relation.schema = std::make_shared<const TableSchema>(MakeSchema(relation.message, catalog_));
  }
  return &relation;
}

// Before a partition's first row, PostgreSQL describes its published ancestor and then itself.
void TransactionAssembler::NotePartition(db::Oid oid) {
  const db::Oid ancestor = std::exchange(described_before_, 0);
  const db::Oid partition = std::exchange(described_last_, 0);
  if (ancestor == 0 || ancestor != oid || partition == oid) return;
  partitions_.emplace_back(ancestor, partition);
  std::set<db::Oid>& key_only = relations_.at(ancestor).key_only_partitions;
  if (relations_.at(partition).message.identity == 'f') {
    key_only.erase(partition);
  } else {
    key_only.insert(partition);
  }
}

void TransactionAssembler::DecodeNames(RelationMessage& message) {
  const auto decode = [&](std::string& name) {
    name = std::string(NameInUtf8(name, text_decoder_.get()));
  };
  decode(message.name.schema);
  decode(message.name.table);
  for (RelationColumn& column : message.columns) decode(column.name);
}

}  // namespace vastcdc::postgres
