#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/db/transcoder.h"
#include "common/spec/table_pattern.h"
#include "worker/source/postgres/pgoutput.h"
#include "worker/source/postgres/relation.h"
#include "worker/source/postgres/row_checker.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

struct CollectorOptions {
  Lsn start;
  TableSelection selection;
  bool key_is_enough = false;
  std::string raw_encoding;  // Empty if the server sends UTF-8.
  SpoolLimits spool;
};

// Gathers frames into whole, checked transactions. After an error it is of no more use.
class Collector {
 public:
  // The catalog must outlive it.
  Collector(CollectorOptions options, TableCatalog& catalog);

  // An event, if this frame moves the position.
  [[nodiscard]] std::optional<SourceEvent> Feed(std::string_view frame);

 private:
  void OnBegin(const BeginMessage& begin);
  SourceEvent OnCommit(const CommitMessage& commit);
  void OnRelation(RelationMessage message);
  void OnRow(const RowMessage& row, Lsn lsn);
  void OnTruncate(const TruncateMessage& truncate, Lsn lsn);

  // Checks that a change may come now. Null if its table is not selected.
  Relation* Admit(db::Oid oid, Lsn lsn);
  void NotePartition(db::Oid oid);
  bool RefreshSchema(Relation& relation);
  void DecodeName(std::string& name);

  CollectorOptions options_;
  TableCatalog& catalog_;
  std::unique_ptr<db::Transcoder> text_decoder_;
  PgoutputDecoder decoder_;
  RowChecker checker_;
  std::unordered_map<db::Oid, Relation> relations_;
  // The last two that were described since the last change.
  db::Oid described_last_ = 0;
  db::Oid described_before_ = 0;

  Lsn position_;
  std::optional<BeginMessage> open_;
  bool open_has_changes_ = false;
  Transaction transaction_;
};

}  // namespace vastcdc::postgres
