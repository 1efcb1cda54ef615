#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "worker/model/captured_tables.h"
#include "worker/model/schema_change.h"
#include "worker/schema/column_changes.h"
#include "worker/snapshot/schedule.h"
#include "worker/subscription/subscription.h"

namespace vastcdc::schema {

// What DDL calls for. The changes must be written before the tables become the progress's.
struct Outcome {
  TrackedTables tables;
  std::vector<SchemaChange> changes;
  std::set<TableId> reshaped;   // Their definitions have another shape now, or are new or gone.
  std::set<TableId> restarted;  // As in ChunkWriter::TakeRestarted.
  std::vector<std::string> column_changes;  // For people, a sentence or two for a table.
};

// Brings the stored definitions up to date, and works out the messages and the repairs that this
// takes. No I/O.
//
// Consumers know a table by its topic and name, and a row by its key. When a table loses any of
// those, its rows are deleted as a FormerTable. A table that comes to a name with such rows is
// resynced rather than copied. With Canal's DDL messages, consumers drop and rename tables by
// themselves, and a table that they could not alter safely is emptied and sent again.
class Edit {
 public:
  // `today` tells what has become of the tables. No record of a batch past `boundary` is of a
  // definition that this replaces. The references must outlive it.
  Edit(const Pipeline& pipeline, const Subscription& subscription, const CapturedTables& today,
       TrackedTables tracked, Position boundary);

  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;

  // The table has this definition from now on.
  void Define(TableDefinition next);
  // The same, for the schema of a row or of a view, which `at` changes of the batch come before.
  void Show(const TableSchema& shown, std::uint64_t at = 0);
  // The table no longer has its name, and is not captured under another.
  void Remove(TableId id);
  // Of each table that was stored without them and still has the same. An edit takes time for all
  // tables, so each one's first change must not need its own.
  void RestoreAllColumns();

  // Null if the table has none.
  [[nodiscard]] const TableDefinition* Find(TableId id) const;
  [[nodiscard]] Outcome Finish() &&;

 private:
  using Destination = snapshot::Destination;

  // Nothing if nothing can be sent of that version.
  [[nodiscard]] std::optional<Route> TryToPlan(const TableSchema& schema) const;
  [[nodiscard]] std::map<Destination, TableId>& holders();
  [[nodiscard]] bool Allows(const TableName& table, TableRule::Operation operation) const;
  [[nodiscard]] const CapturedTable* Today(TableId id) const;

  // If only the table's key was stored, and its columns are still the same.
  void RestoreColumns(const TableDefinition& later);
  void Vacate(const Destination& destination, TableId claimant);
  void Create(const TableDefinition& next, const Route& route);
  void Alter(const TableDefinition& known, TableDefinition& next, const Route& route);
  void EmitAndRepair(const TableDefinition& known, const TableSchema& next, const Route& route,
                     SchemaChange change, ColumnEffect effect);
  void RepairMoved(const Route& route);
  void Retire(const TableDefinition& definition, const std::string& cause);
  void NoteFormer(TableId id);
  // Whether the plan's topic has rows of a former table under its name.
  bool TakeOverFormerRows(const TablePlan& plan);
  void Emit(SchemaChange change);

  const Pipeline& pipeline_;
  const Subscription& subscription_;
  const CapturedTables& today_;
  const Position boundary_;
  const bool sends_ddl_;
  Outcome outcome_;
  TrackedTables& tracked_ = outcome_.tables;
  TableDefinitions definitions_;
  std::optional<std::map<Destination, TableId>> holders_;  // Without the former tables.
  std::set<TableId> claimants_;                            // Each waits for a name to be vacated.
  std::set<TableId> set_aside_;
  std::set<TableId> formers_;
  std::map<Destination, std::map<std::string, TableId>> formers_by_age_;  // By their boundaries.
  std::uint64_t at_ = 0;
};

}  // namespace vastcdc::schema
