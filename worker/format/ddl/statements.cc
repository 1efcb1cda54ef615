#include "worker/format/ddl/statements.h"

#include <fmt/core.h>

#include <algorithm>

#include "worker/format/canal/canal_ddl.h"
#include "worker/format/ddl/mysql_table.h"

namespace vastcdc::ddl {
namespace {

using enum DdlStatement::Type;

// A table's name can take all of MySQL's 64 characters, so the id stands in for it.
TableName AsideName(const MysqlTable& table) {
  return {table.name().schema, fmt::format("vastcdc_swap_{}", table.plan().schema->id)};
}

// Each column's number and type. If they are the same, so is an index on them.
std::vector<std::pair<std::int32_t, std::string>> Signature(const MysqlTable& table,
                                                            std::span<const std::size_t> columns) {
  std::vector<std::pair<std::int32_t, std::string>> signature;
  for (const std::size_t i : columns)
    signature.emplace_back(table.columns()[i].number, table.TypeOf(i));
  return signature;
}

bool HasIndex(const MysqlTable& table, const TableIndex& index, const MysqlTable& owner) {
  return std::ranges::count(table.indexes(), index) > 0 &&
         Signature(table, table.ColumnsOf(index)) == Signature(owner, owner.ColumnsOf(index));
}

// MySQL converts an enum by its labels, and would lose the values whose label was renamed.
bool HasRenamedLabel(const std::vector<std::string>& before,
                     const std::vector<std::string>& after) {
  return !after.empty() && std::ranges::any_of(before, [&](const std::string& label) {
    return std::ranges::count(after, label) == 0;
  });
}

// The statements on one table.
class Script {
 public:
  explicit Script(const MysqlTable& table) : table_(table), name_(QuoteName(table.name().table)) {}

  void Create(bool if_missing) {
    std::vector<std::string> parts;
    parts.reserve(table_.columns().size());
    for (std::size_t i = 0; i < table_.columns().size(); ++i) parts.push_back(table_.Define(i));
    const std::string key = table_.KeyParts(table_.plan().identity);
    if (!key.empty()) parts.push_back("PRIMARY KEY " + key);
    for (const TableIndex& index : table_.indexes()) {
      const std::string columns = table_.KeyParts(table_.ColumnsOf(index));
      if (!columns.empty())
        parts.push_back(fmt::format("KEY {} {}", QuoteName(index.name), columns));
    }
    // With MySQL's usual collation, keys that differ only in case would collide.
    Add(kCreate,
        fmt::format("{}{} ({}) DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin",
                    if_missing ? kCreateIfMissing : "CREATE TABLE ", name_, Join(parts, ", ")));
  }

  void Drop() { Add(kErase, "DROP TABLE " + name_); }
  void Truncate() { Add(kTruncate, TruncateStatement(table_.name()).sql); }

  void Rename(const TableName& from, const TableName& to) {
    const auto spell = [&](const TableName& name) {
      return (from.schema == to.schema ? "" : QuoteName(name.schema) + ".") + QuoteName(name.table);
    };
    Add(kRename, fmt::format("RENAME TABLE {} TO {}", spell(from), spell(to)));
    statements_.back().table = to;
  }

  void DropIndexes(const MysqlTable& before) {
    for (const TableIndex& index : before.indexes()) {
      if (before.ColumnsOf(index).empty() || HasIndex(table_, index, before)) continue;
      Add(kDropIndex, fmt::format("DROP INDEX {} ON {}", QuoteName(index.name), name_));
    }
  }

  void CreateIndexes(const MysqlTable& before) {
    for (const TableIndex& index : table_.indexes()) {
      const std::string columns = table_.KeyParts(table_.ColumnsOf(index));
      if (columns.empty() || HasIndex(before, index, table_)) continue;
      Add(kCreateIndex,
          fmt::format("CREATE INDEX {} ON {} {}", QuoteName(index.name), name_, columns));
    }
  }

  void AlterColumns(const MysqlTable& before, const std::set<std::int32_t>& filled,
                    const TimeZone& zone) {
    const bool new_key =
        Signature(before, before.plan().identity) != Signature(table_, table_.plan().identity);
    std::vector<std::string> to_numbers;
    std::vector<std::string> clauses;
    if (new_key && !before.plan().identity.empty()) clauses.emplace_back("DROP PRIMARY KEY");
    for (const Column& column : before.columns()) {
      if (!table_.Find(column.number)) clauses.push_back("DROP COLUMN " + QuoteName(column.name));
    }
    for (std::size_t i = 0; i < table_.columns().size(); ++i) {
      const Column& column = table_.columns()[i];
      const std::optional<std::size_t> was = before.Find(column.number);
      if (!was) {
        const std::string value = filled.contains(column.number) ? table_.DefaultOf(i, zone) : "";
        clauses.push_back("ADD COLUMN " + table_.Define(i) + (value.empty() ? "" : " DEFAULT ") +
                          value);
      } else if (before.Define(*was) != table_.Define(i)) {
        const Column& former = before.columns()[*was];
        const std::string old_name = QuoteName(former.name);
        if (HasRenamedLabel(former.type.labels, column.type.labels)) {
          to_numbers.push_back(fmt::format("MODIFY COLUMN {} bigint unsigned", old_name));
        }
        clauses.push_back(former.name == column.name
                              ? "MODIFY COLUMN " + table_.Define(i)
                              : fmt::format("CHANGE COLUMN {} {}", old_name, table_.Define(i)));
      }
    }
    if (new_key && !table_.plan().identity.empty()) {
      clauses.push_back("ADD PRIMARY KEY " + table_.KeyParts(table_.plan().identity));
    }
    Alter(to_numbers);
    Alter(clauses);
  }

  std::vector<DdlStatement> Take() { return std::move(statements_); }

 private:
  void Alter(const std::vector<std::string>& clauses) {
    if (!clauses.empty()) Add(kAlter, fmt::format("ALTER TABLE {} {}", name_, Join(clauses, ", ")));
  }

  void Add(DdlStatement::Type type, std::string sql) {
    statements_.push_back({type, table_.name(), table_.plan().topic, std::move(sql)});
  }

  const MysqlTable& table_;
  const std::string name_;
  std::vector<DdlStatement> statements_;
};

}  // namespace

std::vector<DdlStatement> StatementsOf(const SchemaChange& change, const CanalSpec& spec,
                                       const TimeZone& zone) {
  using Kind = SchemaChange::Kind;
  const MysqlTable table(change.after ? *change.after : change.before.value(), spec);
  Script script(table);
  if (change.kind == Kind::kCreate || change.kind == Kind::kExisting) {
    script.Create(/*if_missing=*/change.kind == Kind::kExisting);
  } else if (change.kind == Kind::kDrop) {
    script.Drop();
  } else if (change.kind == Kind::kSetAside) {
    script.Rename(table.name(), AsideName(table));
  } else if (change.before) {
    const MysqlTable before(*change.before, spec);
    const TableName from = change.was_set_aside ? AsideName(before) : before.name();
    if (from != table.name()) script.Rename(from, table.name());
    script.DropIndexes(before);
    if (change.empties) script.Truncate();
    script.AlterColumns(before, change.filled, zone);
    script.CreateIndexes(before);
  }
  return script.Take();
}

}  // namespace vastcdc::ddl
