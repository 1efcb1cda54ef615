#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "worker/format/canal/canal_column.h"
#include "worker/model/schema_change.h"

namespace vastcdc::ddl {

[[nodiscard]] std::string QuoteName(std::string_view name);

// A MySQL table that can hold every row of one version of a table, as Canal's messages give them.
// It has no constraint but its primary key, since the rows of a repair come in any order. The
// version must outlive it.
class MysqlTable {
 public:
  MysqlTable(const SchemaChange::Version& version, const CanalSpec& spec);

  [[nodiscard]] const TablePlan& plan() const { return version_.plan; }
  [[nodiscard]] const TableName& name() const { return plan().schema->name; }
  [[nodiscard]] const std::vector<Column>& columns() const { return plan().schema->columns; }
  // The place of the column that has this number.
  [[nodiscard]] std::optional<std::size_t> Find(std::int32_t number) const;
  [[nodiscard]] bool InKey(std::size_t column) const;

  [[nodiscard]] const std::string& TypeOf(std::size_t column) const { return types_[column]; }
  [[nodiscard]] int JdbcTypeOf(std::size_t column) const { return canal_[column].type().sql_type; }
  // With its name.
  [[nodiscard]] std::string Define(std::size_t column) const;
  // Empty unless its default is a constant.
  [[nodiscard]] std::string DefaultOf(std::size_t column, const TimeZone& zone) const;

  // Such as "(`a`, `b`(191))". Empty for no columns.
  [[nodiscard]] std::string KeyParts(std::span<const std::size_t> columns) const;
  // Empty if consumers do not get all of its columns.
  [[nodiscard]] std::vector<std::size_t> ColumnsOf(const TableIndex& index) const;
  [[nodiscard]] const std::vector<TableIndex>& indexes() const { return version_.indexes; }

 private:
  const SchemaChange::Version& version_;
  std::vector<CanalColumn> canal_;
  std::vector<std::string> types_;
};

}  // namespace vastcdc::ddl
