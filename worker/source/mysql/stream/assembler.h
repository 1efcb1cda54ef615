#pragma once

#include <list>

#include "worker/source/mysql/stream/place_follower.h"
#include "worker/source/mysql/stream/schema_history.h"
#include "worker/source/mysql/stream/statement_reader.h"

namespace vastcdc::mysql {

// Makes batches of a dump's events. No I/O.
class Assembler {
 public:
  // For a dump from that place. The references must outlive it.
  Assembler(const Pipeline& pipeline, SharedState& shared, const Place& start,
            StatementReader statements, SpoolLimits limits);

  // A batch, if the event ends a transaction that has changes or DDL. It lasts until the next call.
  [[nodiscard]] std::optional<Batch> Take(const Event& event);
  // A heartbeat, if the dump is between transactions and past the last batch.
  [[nodiscard]] std::optional<Batch> Pause();
  [[nodiscard]] std::optional<LoggedRepairs> TakeRepairs() { return history_.TakeRepairs(); }

 private:
  // The events from one GTID to the next.
  struct Group {
    Place::Earlier start;
    GtidEvent header;
    bool has_header = false;  // An incident can come without one.
    bool in_transaction = false;
    bool is_xa = false;
    bool ended = false;
    std::uint64_t xid = 0;
    std::uint32_t server_id = 0;
    WallTime time;
    std::optional<FirstStatement> statement;
    LoggedRepairs unlogged;  // Of the XA transaction that it commits.
    std::vector<std::pair<std::string, std::uint64_t>> savepoints;  // With the changes before each.
  };
  struct Prepared {
    std::string xid;
    Place::Earlier start;
    std::unique_ptr<Transaction> changes;
    LoggedRepairs unlogged;
  };

  void TakeInGroup(const Event& event, std::uint64_t sequence);
  void TakeStatement(Statement statement);
  void RollBack(Tokens& in);
  void TakeXa(Tokens& in, std::string_view sql);
  void Prepare(const XaPrepareEvent& event);
  [[nodiscard]] std::optional<Batch> EndGroup();
  // Whether the group was delivered before this dump.
  [[nodiscard]] bool is_old() const { return group_->start.sequence < follower_.start_sequence(); }
  [[nodiscard]] Batch BatchHere();

  const SpoolLimits limits_;
  PlaceFollower follower_;
  SchemaHistory history_;
  StatementReader statements_;
  std::optional<Group> group_;
  std::unique_ptr<Transaction> changes_;
  std::list<Prepared> prepared_;  // The oldest first.
  std::uint64_t last_end_;
  std::vector<std::pair<TableId, Repair>> unlogged_;  // This and the next two: of the last batch.
  std::string gtid_text_;
  std::string gtid_set_text_;
};

}  // namespace vastcdc::mysql
