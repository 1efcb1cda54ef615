#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/clock.h"
#include "common/base/postgres/lsn.h"
#include "common/db/postgres/names.h"
#include "worker/model/change.h"

// Version 1 of the pgoutput plugin's messages, from both server families. No I/O and no state.
namespace vastcdc::postgres {

struct BeginMessage {
  Lsn commit_lsn;  // Where the commit record starts.
  WallTime time;
  std::uint64_t xid = 0;
  std::optional<std::uint64_t> csn;  // From openGauss, if asked for.
  // If not, as with mppdb_decoding, it has no LSN and no time, and may have an xid of zero.
  bool announces_commit = true;

  friend bool operator==(const BeginMessage&, const BeginMessage&) = default;
};

struct CommitMessage {
  Lsn commit_lsn;
  Lsn end;
  WallTime time;
  // From the plugins that tell them here.
  std::optional<std::uint64_t> xid;
  std::optional<std::uint64_t> csn;
};

struct RelationColumn {
  std::string name;
  bool in_identity = false;
  db::Oid type = 0;
  std::int32_t modifier = -1;

  friend bool operator==(const RelationColumn&, const RelationColumn&) = default;
};

struct RelationMessage {
  db::Oid oid = 0;
  TableName name;
  char identity = 'd';  // As pg_class.relreplident.
  std::vector<RelationColumn> columns;

  friend bool operator==(const RelationMessage&, const RelationMessage&) = default;
};

// Its rows borrow from the message and the decoder.
struct RowMessage {
  Operation operation = Operation::kInsert;
  db::Oid relation = 0;
  // Its tag is left out, since neither server's tag tells whether the row is whole.
  std::optional<RowView> old_row;
  RowView new_row;
  bool marks_unlogged = false;  // `old_row` has kAbsent for what was not logged, and not NULL.
};

struct TruncateMessage {
  std::vector<db::Oid> relations;
};

// A type's name, an origin, or openGauss's DDL text or cluster addresses.
struct IgnoredMessage {};

using Message = std::variant<BeginMessage, CommitMessage, RelationMessage, RowMessage,
                             TruncateMessage, IgnoredMessage>;

class PgoutputDecoder {
 public:
  // Throws BadMessage. The result lasts until the next call.
  [[nodiscard]] Message Decode(std::string_view bytes);

 private:
  std::vector<Value> old_values_;
  std::vector<Value> new_values_;
};

}  // namespace vastcdc::postgres
