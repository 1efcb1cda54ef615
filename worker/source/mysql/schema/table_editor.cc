#include "worker/source/mysql/schema/table_editor.h"

#include <fmt/core.h>

#include <algorithm>

#include "worker/source/mysql/schema/spec_changes.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kMostEdits = 8192;  // Twice the columns that a table can have.

void RequireKnown(bool holds) {
  if (!holds) throw NotUnderstood("a statement that does not fit the definition before it");
}

auto FindColumn(std::vector<ColumnSpec>& columns, const std::string& name) {
  return std::ranges::find_if(columns, [&](const auto& one) { return SameName(one.name, name); });
}

bool HasIndex(const TableSpec& spec, const std::string& name) {
  return std::ranges::any_of(spec.indexes,
                             [&](const auto& one) { return SameName(one.name, name); });
}

}  // namespace

void TableEditor::ParseDefinition(Tokens& in) {
  in.Expect("(");
  do {
    ParseElement(in);
  } while (in.Skip(","));
  in.Expect(")");
  do {
    ParseOptions(in);
  } while (in.Skip(","));
}

void TableEditor::ParseClause(Tokens& in) {
  if (in.Skip("add")) {
    if (in.Is("partition")) return in.SkipToSeparator();
    if (in.Skip("system versioning")) throw NotUnderstood("system versions");
    in.Skip("column");
    const bool is_list = in.Skip("(");
    do {
      ParseElement(in);
    } while (is_list && in.Skip(","));
    if (is_list) in.Expect(")");
  } else if (in.Skip("drop")) {
    ParseDrop(in);
  } else if (in.IsOneOf({"change", "modify"})) {
    const bool has_old_name = in.Is("change");
    in.Take();
    ParseChange(in, has_old_name);
  } else if (in.Skip("rename column")) {
    in.Skip("if exists");
    ColumnSpec column = OldColumn(in.TakeName());
    in.Expect("to");
    std::string old_name = std::exchange(column.name, in.TakeName());
    edits_.push_back({std::move(old_name), std::move(column)});
  } else if (in.Skip("rename index") || in.Skip("rename key")) {
    const std::string name = in.TakeName();
    in.Expect("to");
    const std::string new_name = in.TakeName();
    for (IndexSpec& index : before_.indexes) {
      if (SameName(index.name, name)) index.name = new_name;
    }
  } else if (in.Skip("alter")) {
    ParseAlterColumn(in);
  } else if (in.Skip("convert to")) {
    converts_ = true;
  } else if (in.Skip("truncate partition")) {
    repair_.Merge({.removed = true, .cause = "has a partition that was truncated"});
  } else if (in.IsOneOf({"discard", "import", "repair"})) {
    repair_.Merge(Repair::Of(Repair::Trigger::kDdl, 0, "has had its files replaced"));
  }
  ParseOptions(in);
}

void TableEditor::ParseElement(Tokens& in) {
  RequireKnown(edits_.size() + indexes_.size() < kMostEdits);
  if (ParseConstraint(in) ||
      (in.Skip("if not exists") && before_.Find(in.next().text) != nullptr)) {
    in.SkipToSeparator();
  } else {
    ParseColumnEdit(in, "");
  }
}

bool TableEditor::ParseConstraint(Tokens& in) {
  std::string name;
  const auto at_kind = [&] { return in.IsOneOf({"primary", "unique", "foreign", "check"}); };
  if (in.Skip("constraint")) {
    in.Skip("if not exists");
    if (!at_kind()) name = in.TakeName();
  }
  if (in.Skip("period for system_time")) throw NotUnderstood("system versions");
  if (in.Is("check") || in.Skip("period for")) return true;
  if (in.Skip("foreign key")) {
    ParseForeignKey(in, name);
    return true;
  }
  if (in.Skip("primary key")) {
    const bool exists = in.Skip("if not exists") && !before_.key.empty();
    if (exists) return true;
    ParseIndex(in, true, true);
    indexes_.back().primary = true;
    return true;
  }
  const bool unique = in.Skip("unique");
  const bool special =
      in.Skip("fulltext") || in.Skip("spatial") || in.Skip("vector key") || in.Skip("vector index");
  if (!in.Skip("key") && !in.Skip("index") && !unique && !special) return false;
  ParseIndex(in, unique, !special, name);
  return true;
}

void TableEditor::ParseForeignKey(Tokens& in, const std::string& name) {
  while (!in.Is("(") && !in.AtSeparator()) in.Take();
  std::vector<std::string> columns = ParseNames(in);
  in.Expect("references");
  std::optional<ForeignKey> key = ParseReference(in);
  if (!key) return;
  key->name = name;
  foreign_keys_.emplace_back(*std::move(key), std::move(columns));
}

// One whose name is not known stays until the server's catalog has been read.
void TableEditor::DropForeignKey(const std::string& name) {
  std::erase_if(before_.foreign_keys,
                [&](const ForeignKey& one) { return SameName(one.name, name); });
}

void TableEditor::ParseIndex(Tokens& in, bool unique, bool plain, std::string name) {
  in.Skip("if not exists");
  if (!in.IsOneOf({"(", "using"})) name = in.TakeName();
  while (!in.Is("(") && !in.AtSeparator()) in.Take();
  NewIndex& index = indexes_.emplace_back(NewIndex{std::move(name), {}, unique});
  in.Expect("(");
  do {
    in.Is("(") ? void(plain = false) : index.columns.push_back(in.TakeName());
    in.SkipToSeparator();
  } while (in.Skip(","));
  in.Expect(")");
  if (index.name.empty())
    index.name = index.columns.empty() ? "functional_index" : index.columns[0];
  if (!plain) index.columns.clear();
}

void TableEditor::DropIndex(const std::string& name) {
  if (SameName(name, "primary")) before_.key.clear();
  std::erase_if(before_.indexes, [&](const IndexSpec& one) { return SameName(one.name, name); });
}

void TableEditor::ParseColumnEdit(Tokens& in, const std::string& old_name) {
  ColumnClause clause = ParseColumn(in);
  const std::string& name = clause.column.name;
  if (clause.primary || clause.unique) indexes_.push_back({name, {name}, true, clause.primary});
  if (clause.foreign_key) foreign_keys_.emplace_back(*clause.foreign_key, std::vector{name});
  ColumnEdit& edit = edits_.emplace_back(ColumnEdit{old_name, std::move(clause.column)});
  if (in.Skip("after")) edit.after = in.TakeName();
  edit.moves = !edit.after.empty() || in.Skip("first");
}

void TableEditor::ParseDrop(Tokens& in) {
  if (in.Skip("primary key")) return DropIndex("primary");
  if (in.Skip("partition")) {
    return repair_.Merge({.removed = true, .cause = "has lost a partition"});
  }
  if (in.Skip("system versioning")) throw NotUnderstood("system versions");
  if (in.Is("check") || in.Skip("period for")) return in.SkipToSeparator();
  const bool is_constraint = in.Skip("constraint");
  const bool is_foreign = in.Skip("foreign key");
  const bool is_index = is_constraint || in.Skip("index") || in.Skip("key");
  in.Skip("column");
  const bool optional = in.Skip("if exists");
  const std::string name = in.TakeName();
  if (is_foreign) return DropForeignKey(name);
  if (is_constraint) DropForeignKey(name);
  if (is_index) return DropIndex(name);
  if (!optional || before_.Find(name) != nullptr) dropped_.insert(OldColumn(name).number);
}

void TableEditor::ParseChange(Tokens& in, bool has_old_name) {
  in.Skip("column");
  if (in.Skip("if exists") && before_.Find(in.next().text) == nullptr) return in.SkipToSeparator();
  const std::string old_name = OldColumn(in.next().text).name;
  if (has_old_name) in.Take();
  ParseColumnEdit(in, old_name);
  // Its expression is not kept, and may be another now.
  if (OldColumn(old_name).generated && !OldColumn(old_name).not_null) {
    repair_.Merge({.changed = RowScope::All(), .cause = "has a generated column that was altered"});
  }
}

void TableEditor::ParseAlterColumn(Tokens& in) {
  if (in.IsOneOf({"index", "key", "check", "constraint"})) return in.SkipToSeparator();
  in.Skip("column");
  in.Skip("if exists");
  const auto column = FindColumn(before_.columns, in.TakeName());
  RequireKnown(column != before_.columns.end());
  if (in.Skip("set default")) column->default_sql = ParseDefault(in);
  if (in.Skip("drop default")) column->default_sql.clear();
}

void TableEditor::ParseOptions(Tokens& in) {
  while (!in.AtSeparator()) {
    if (in.Is("select")) throw NotUnderstood("columns that come from a query");
    if (in.Skip("with system versioning")) throw NotUnderstood("system versions");
    if (!ParseCharset(in, charset_)) in.SkipItem();
  }
}

const ColumnSpec& TableEditor::OldColumn(const std::string& name) const {
  const ColumnSpec* column = before_.Find(name);
  RequireKnown(column != nullptr);
  return *column;
}

TableSpec TableEditor::Finish() {
  TableSpec spec = before_;
  if (!charset_.empty()) spec.charset = charset_;
  if (spec.charset.empty() || spec.charset == "default") spec.charset = database_charset_;
  ApplyColumns(spec);
  ApplyIndexes(spec);
  ApplyForeignKeys(spec);
  RequireKnown(!spec.columns.empty() && spec.columns.size() < kMostEdits);
  if (const Repair effect = EffectOnRows(before_, spec); !effect.empty()) repair_.Merge(effect);
  return spec;
}

void TableEditor::ApplyColumns(TableSpec& spec) {
  std::vector<ColumnSpec>& columns = spec.columns;
  const auto by_number = [&](std::int32_t number) {
    const auto found = std::ranges::find(columns, number, &ColumnSpec::number);
    RequireKnown(found != columns.end());
    return found;
  };
  std::erase_if(columns, [&](const ColumnSpec& one) { return dropped_.contains(one.number); });
  for (ColumnEdit& edit : edits_) {
    const bool is_new = edit.old_name.empty();
    edit.column.number = is_new ? ++spec.last_number : OldColumn(edit.old_name).number;
    if (!is_new) *by_number(edit.column.number) = edit.column;
  }
  for (const ColumnEdit& edit : edits_) {
    if (!edit.old_name.empty() && !edit.moves) continue;
    if (!edit.old_name.empty()) columns.erase(by_number(edit.column.number));
    auto place = edit.moves ? columns.begin() : columns.end();
    if (!edit.after.empty()) {
      place = FindColumn(columns, edit.after);
      RequireKnown(place != columns.end());
      ++place;
    }
    columns.insert(place, edit.column);
  }
  for (ColumnSpec& column : columns) {
    RequireKnown(spec.Find(column.name) == &column);
    if (converts_) column.charset.clear();
    SettleCharset(column, spec.charset);
  }
}

void TableEditor::ApplyIndexes(TableSpec& spec) {
  const auto is_dropped = [&](std::int32_t number) { return dropped_.contains(number); };
  std::erase_if(spec.key, is_dropped);
  // An index goes with the last of its columns.
  std::erase_if(spec.indexes, [&](const IndexSpec& index) {
    return !index.columns.empty() && std::ranges::all_of(index.columns, is_dropped);
  });
  for (IndexSpec& index : spec.indexes) std::erase_if(index.columns, is_dropped);
  for (const NewIndex& added : indexes_) {
    IndexSpec index{added.name, {}, added.unique};
    for (const std::string& name : added.columns) {
      // MariaDB can also name a period here.
      if (const ColumnSpec* column = spec.Find(name)) index.columns.push_back(column->number);
    }
    if (added.primary) {
      RequireKnown(index.columns.size() == added.columns.size());
      spec.key = std::move(index.columns);
      continue;
    }
    for (int i = 2; HasIndex(spec, index.name); ++i)
      index.name = fmt::format("{}_{}", added.name, i);
    spec.indexes.push_back(std::move(index));
  }
  for (ColumnSpec& column : spec.columns) {
    column.not_null = column.not_null || std::ranges::count(spec.key, column.number) > 0;
  }
}

void TableEditor::ApplyForeignKeys(TableSpec& spec) {
  std::erase_if(spec.foreign_keys, [&](const ForeignKey& key) {
    return std::ranges::any_of(key.columns, [&](auto number) { return dropped_.contains(number); });
  });
  for (auto& [key, columns] : foreign_keys_) {
    if (key.parent.schema.empty()) key.parent.schema = database_;
    for (const std::string& name : columns) {
      RequireKnown(spec.Find(name) != nullptr);
      key.columns.push_back(spec.Find(name)->number);
    }
    spec.foreign_keys.push_back(key);
  }
}

}  // namespace vastcdc::mysql
