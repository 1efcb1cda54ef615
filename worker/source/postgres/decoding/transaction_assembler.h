#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/db/transcoder.h"
#include "common/spec/table_pattern.h"
#include "worker/model/batch.h"
#include "worker/source/postgres/decoding/pgoutput.h"
#include "worker/source/postgres/decoding/relation.h"
#include "worker/source/postgres/decoding/row_checker.h"
#include "worker/source/postgres/decoding/row_matcher.h"
#include "worker/source/postgres/decoding/speculative_inserts.h"

namespace vastcdc::postgres {

struct AssemblerOptions {
  Lsn start;
  TableSelection selection;
  bool key_is_enough = false;  // If not, an old row that is not whole is worth a warning.
  // As ValueLookup::Read, once `xid` is visible. Without it, an insert that lacks a value is a bad
  // row.
  std::function<std::optional<std::vector<std::optional<std::string>>>(
      std::uint64_t xid, const TableSchema&, RowView, std::span<const std::size_t>)>
      look_up;
  std::string raw_encoding;  // Of text that the server cannot convert, or else empty.
  SpoolLimits spool;
  bool has_replace = false;  // See SpeculativeInserts.
  // The server may decode these tables by their former columns, so row errors are expected.
  std::set<TableId> misread;
  // It changes when a type has been altered, of which the stream says nothing. May be null.
  const std::atomic<std::uint64_t>* types_revision = nullptr;
};

// For a plugin other than pgoutput.
struct NamedStream {
  std::unique_ptr<NamedDecoder> decoder;
  NameCatalog* catalog = nullptr;
  const SharedTableVersions* versions = nullptr;
  std::unique_ptr<db::Converter> text;  // From the database's own encoding, if that is not UTF-8.
};

// Gathers frames into whole, checked transactions. After an error it is of no more use.
class TransactionAssembler {
 public:
  // The catalogs and the versions must outlive it.
  TransactionAssembler(AssemblerOptions options, TableCatalog& catalog, NamedStream named = {});
  TransactionAssembler(const TransactionAssembler&) = delete;
  TransactionAssembler& operator=(const TransactionAssembler&) = delete;

  // A batch, if this frame moves the position.
  [[nodiscard]] std::optional<Batch> Feed(std::string_view frame);

 private:
  std::optional<Batch> OnNamed(const NamedMessage& message, Lsn lsn);
  void OnBegin(const BeginMessage& begin);
  Batch OnCommit(const CommitMessage& commit);
  void OnRelation(RelationMessage message);
  void OnRow(const RowMessage& row, Lsn lsn);
  // For an insert that lacks large values.
  void OnPartialInsert(const RowMessage& row, Relation& relation, Lsn lsn);
  void Add(const RowMessage& row, Relation& relation, Lsn lsn);
  void OnTruncate(const TruncateMessage& truncate, Lsn lsn);

  // Checks that a change may come now.
  void NoteChange(Lsn lsn);
  // The same. Null if its table is not selected.
  Relation* Admit(db::Oid oid, Lsn lsn);
  void NotePartition(db::Oid oid);
  void DecodeNames(RelationMessage& message);

  AssemblerOptions options_;
  TableCatalog& catalog_;
  std::unique_ptr<db::Converter> text_decoder_;
  PgoutputDecoder decoder_;
  std::unique_ptr<NamedDecoder> named_decoder_;
  std::optional<RowMatcher> matcher_;
  RowChecker checker_;
  std::unordered_map<db::Oid, Relation> relations_;
  std::set<db::Oid> warned_of_old_rows_;
  // The last two that were described since the last change.
  db::Oid described_last_ = 0;
  db::Oid described_before_ = 0;

  Lsn position_;
  std::optional<BeginMessage> open_;
  std::optional<Lsn> last_change_;   // Of the open transaction.
  std::vector<TableId> unselected_;  // This and the next: as in Batch.
  std::vector<std::pair<TableId, std::uint32_t>> partitions_;
  std::uint64_t types_revision_ = 0;
  Transaction transaction_;
  SpeculativeInserts speculative_{options_.spool};
};

}  // namespace vastcdc::postgres
