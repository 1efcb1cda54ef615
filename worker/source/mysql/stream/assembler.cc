#include "worker/source/mysql/stream/assembler.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

bool BeginsGroup(EventType type) {
  using enum EventType;
  return type == kGtid || type == kAnonymousGtid || type == kTaggedGtid || type == kMariadbGtid;
}

bool HasNoChanges(EventType type) {
  using enum EventType;
  // clang-format off
  switch (type) {
    case kStop: case kRotate: case kFormatDescription: case kHeartbeat: case kIgnorable:
    case kPreviousGtids: case kGtidList: case kBinlogCheckpoint: case kStartEncryption:
    case kRowsQuery: case kAnnotateRows: case kTransactionContext: case kViewChange:
    // These go with a statement that follows.
    case kIntvar: case kRand: case kUserVar: case kBeginLoadQuery: case kAppendBlock:
    case kDeleteFile:
      return true;
    default:
      return false;
  }
  // clang-format on
}

}  // namespace

Assembler::Assembler(const Pipeline& pipeline, SharedState& shared, const Place& start,
                     StatementReader statements, SpoolLimits limits)
    : limits_(std::move(limits)),
      follower_(start, shared.starts),
      history_(pipeline, shared),
      statements_(std::move(statements)),
      changes_(std::make_unique<Transaction>(limits_)),
      last_end_(follower_.sequence()) {}

std::optional<Batch> Assembler::Take(const Event& event) {
  const bool is_idle = HasNoChanges(event.type);
  // A heartbeat can come within a transaction, with a position that is no part of it.
  if (event.type == EventType::kHeartbeat && group_) return std::nullopt;
  // A crash can leave a file's last transaction unfinished.
  if (event.type == EventType::kRotate) group_.reset();
  follower_.Pass(event);
  if (is_idle) return std::nullopt;
  const std::uint64_t sequence = follower_.sequence() - event.size;
  if (BeginsGroup(event.type) || (!group_ && event.type == EventType::kIncident)) {
    Require(!group_ || changes_->size() == 0, "a transaction without an end");
    const FilePosition& end = follower_.place().at;
    group_ = {{{end.file, end.position - event.size}, sequence}};
    changes_->Clear();
  }
  if (!group_ && event.ignorable()) return std::nullopt;
  Require(group_.has_value(), "an event outside a transaction");
  TakeInGroup(event, sequence);
  return group_->ended ? EndGroup() : std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): no compressed transaction has another.
void Assembler::TakeInGroup(const Event& event, std::uint64_t sequence) {
  using enum EventType;
  Group& group = group_.value();
  Require(!group.ended, "a compressed transaction with events after its end");
  group.time = event.wall_time();
  group.server_id = event.server_id;
  const bool needs_rows = !is_old() || group.is_xa;
  if (BeginsGroup(event.type)) {
    group.header = ParseGtid(event);
    group.has_header = true;
    group.in_transaction = group.header.begins;
    group.is_xa = group.header.is_xa;
  } else if (event.type == kTableMap) {
    if (needs_rows) history_.FollowTableMap(event);
  } else if (IsRowsEvent(event.type)) {
    if (needs_rows) history_.ReadRows(event, sequence, group.is_xa, *changes_);
  } else if (event.type == kXid) {
    ByteReader in(event.body, "a commit");
    group.xid = ReadLittle(in, 8);
    group.ended = true;
  } else if (StatementReader::HasStatement(event)) {
    ByteReader in(event.body, "a query event");
    if (!group.statement) {
      group.statement = FirstStatement{sequence, static_cast<std::uint32_t>(ReadLittle(in, 4))};
    }
    TakeStatement(statements_.Read(event));
  } else if (event.type == kTransactionPayload) {
    UnpackPayload(event, [&](const Event& inner) { TakeInGroup(inner, sequence); });
  } else if (event.type == kXaPrepare) {
    Prepare(ParseXaPrepare(event));
  } else if (event.type == kIncident) {
    if (!is_old()) history_.MissChanges("an incident");
    group.ended = !group.in_transaction;
  } else if (!HasNoChanges(event.type) && !event.ignorable()) {
    throw Error(kBadMessage, "the binlog has an event of the unknown type {}",
                static_cast<int>(event.type));
  }
}

void Assembler::TakeStatement(Statement statement) {
  Group& group = group_.value();
  if (statement.sql == "BEGIN") return void(group.in_transaction = true);
  Tokens in(statement.sql, statement.dialect);
  if (in.Skip("commit")) return void(group.ended = true);
  if (in.Skip("rollback")) return RollBack(in);
  if (in.Skip("xa")) return TakeXa(in, statement.sql);
  if (in.Skip("savepoint")) {
    return void(group.savepoints.emplace_back(LowerAscii(in.next().text), changes_->size()));
  }
  group.ended = !group.in_transaction;
  if (is_old() && !group.is_xa) return;
  statement.after = group.start.sequence;
  for (const SchemaPtr& table : history_.Follow(statement, group.is_xa)) {
    changes_->Add(table, {.operation = Operation::kTruncate, .log_position = statement.after});
  }
}

// The server logs what it has rolled back if the transaction also changed a table that cannot be.
void Assembler::RollBack(Tokens& in) {
  Group& group = group_.value();
  if (!in.Skip("to")) {
    changes_->Clear();
    group.ended = true;
    return;
  }
  const std::string name = LowerAscii(in.next().text);
  while (!group.savepoints.empty() && group.savepoints.back().first != name) {
    group.savepoints.pop_back();
  }
  // One that was set before the first change is not logged.
  const std::uint64_t count = group.savepoints.empty() ? 0 : group.savepoints.back().second;
  if (count == changes_->size()) return;
  auto kept = std::make_unique<Transaction>(limits_);
  for (Transaction::Cursor cursor(*changes_); kept->size() < count;) {
    const Change& change = *cursor.Next();
    kept->Add(changes_->schemas()[cursor.schema_index()], change);
  }
  changes_ = std::move(kept);
}

void Assembler::TakeXa(Tokens& in, std::string_view sql) {
  Group& group = group_.value();
  if (in.Is("start")) group.in_transaction = group.is_xa = true;
  const bool commits = in.Is("commit");
  if (!commits && !in.Is("rollback")) return;
  group.ended = true;
  const std::string text = LowerAscii(sql);
  const auto prepared = std::ranges::find_if(
      prepared_, [&](const Prepared& one) { return text.ends_with(" " + one.xid); });
  if (prepared != prepared_.end()) {
    if (commits) {
      changes_ = std::move(prepared->changes);
      group.unlogged = std::move(prepared->unlogged);
    }
    prepared_.erase(prepared);
  } else if (commits && !is_old() && !group.is_xa) {
    history_.MissChanges("an XA transaction that was prepared before the stream began");
  }
  if (!commits) changes_->Clear();
}

void Assembler::Prepare(const XaPrepareEvent& event) {
  Group& group = group_.value();
  group.ended = true;
  if (event.commits) return;
  prepared_.push_back({event.xid, group.start,
                       std::exchange(changes_, std::make_unique<Transaction>(limits_)),
                       history_.TakeUnlogged()});
}

std::optional<Batch> Assembler::EndGroup() {
  const bool was_delivered = is_old();
  Group group = *std::exchange(group_, std::nullopt);
  MergeRepairs(group.unlogged, history_.TakeUnlogged());
  const std::optional<Gtid>& gtid = group.header.gtid;
  if (group.has_header) follower_.PassTransaction(gtid);
  follower_.set_prepared(prepared_.empty() ? std::nullopt : std::optional(prepared_.front().start));
  if (was_delivered) return std::nullopt;
  const bool has_ddl = history_.Settle(follower_.sequence());
  if (changes_->size() == 0 && group.unlogged.empty()) {
    return has_ddl ? std::optional(BatchHere()) : std::nullopt;
  }
  unlogged_.assign(group.unlogged.begin(), group.unlogged.end());
  gtid_text_.clear();
  if (gtid) gtid->AppendTo(gtid_text_);
  gtid_set_text_.clear();
  if (const auto& gtids = follower_.place().gtids) gtids->AppendTo(gtid_set_text_);
  Batch batch = BatchHere();
  batch.changes = changes_.get();
  batch.cascades = unlogged_;
  batch.info = {.xid = group.xid,
                .committed_at = group.header.committed_at.value_or(group.time),
                .commit_id = batch.end.sequence,
                .commit_start = group.start.sequence,
                .binlog = {follower_.place().at.file, follower_.file_start(), group.server_id,
                           gtid_text_, gtid_set_text_}};
  batch.info->statement = group.statement;
  return batch;
}

std::optional<Batch> Assembler::Pause() {
  if (group_ || !follower_.is_whole() || follower_.sequence() < last_end_) return std::nullopt;
  history_.Settle(follower_.sequence());
  if (follower_.sequence() == last_end_) return std::nullopt;
  return BatchHere();
}

Batch Assembler::BatchHere() {
  last_end_ = follower_.sequence();
  return {{last_end_, follower_.place().ToString()}};
}

}  // namespace vastcdc::mysql
