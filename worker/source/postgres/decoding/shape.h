#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/db/transcoder.h"
#include "worker/source/postgres/decoding/commit_memory.h"
#include "worker/source/postgres/decoding/name_catalog.h"
#include "worker/source/postgres/decoding/named_decoder.h"
#include "worker/source/postgres/decoding/table_versions.h"

namespace vastcdc::postgres {

// Converts names with `decoder`, if any. The view lasts until its next use. Throws BadEncoding.
[[nodiscard]] std::string_view NameInUtf8(std::string_view name, db::Converter* decoder);

// What is known of a table apart from its rows.
struct ShapeSources {
  NameCatalog& catalog;
  const TableToday& today;
  const TableVersion& remembered;  // Of the captured table.
  bool is_partition = false;
  std::uint64_t xid = 0;
  CommitMemory& commits;
};

// The columns that a table had when a row was written: the row's own, and from the catalog only
// what the row does not tell.
class Shape {
 public:
  // `decoder` may be null, and must outlive the shape.
  Shape(const NamedRow& row, const ShapeSources& sources, db::Converter* decoder);

  // Puts the values in the order of `columns`. False if the row has another shape.
  bool Lay(const NamedRow& row, const TableToday& today, std::vector<Value>& old_values,
           std::vector<Value>& new_values) const;

  // As pgoutput would describe them.
  [[nodiscard]] const std::vector<RelationColumn>& columns() const { return columns_; }
  [[nodiscard]] char identity() const { return identity_; }
  // It holds for this transaction only, since its modifiers are not the catalog's.
  [[nodiscard]] bool provisional() const { return provisional_; }

 private:
  struct Slot {
    std::string name;
    db::Oid type = 0;
    std::string type_name;
    std::optional<std::size_t> column;  // None for a generated one, which pgoutput leaves out.
    std::int32_t other_modifier = -1;   // The next likeliest.
  };

  [[nodiscard]] std::span<const Field> WholeRow(const NamedRow& row, const TableToday& today) const;
  [[nodiscard]] const Slot* FindSlot(const Field& field, std::size_t& cursor) const;
  [[nodiscard]] bool HasSlots(std::span<const Field> fields) const;
  bool LayFields(std::span<const Field> fields, Value::State missing,
                 std::vector<Value>& values) const;
  std::size_t TakeSlotsOfToday(const NamedRow& row, const TableToday& today);
  void AddSlots(std::span<const Field> fields, const ShapeSources& sources);
  void MakeColumns(const ShapeSources& sources);
  void ChooseModifier(Slot& slot, RelationColumn& column, const ShapeSources& sources);
  void FitModifiers(const NamedRow& row);
  void FindIdentity(const NamedRow& row, const TableToday& today);

  db::Converter* decoder_;
  std::vector<Slot> slots_;
  std::vector<RelationColumn> columns_;
  std::vector<std::size_t> rounded_;  // The columns whose modifier limits their decimal places.
  char identity_ = 'f';
  bool provisional_ = false;
};

}  // namespace vastcdc::postgres
