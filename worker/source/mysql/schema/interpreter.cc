#include "worker/source/mysql/schema/interpreter.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/source/mysql/schema/cascades.h"
#include "worker/source/mysql/schema/spec_changes.h"
#include "worker/source/mysql/schema/table_editor.h"

namespace vastcdc::mysql {
namespace {

using enum Repair::Trigger;

// gh-ost fills _NAME_gho, and pt-online-schema-change _NAME_new, with more _ if that is taken.
bool IsShadowOf(const TableName& shadow, const TableName& table) {
  const auto bare = [](std::string_view name) {
    return name.substr(std::min(name.find_first_not_of('_'), name.size()));
  };
  const std::string stem(bare(table.table));
  return shadow.schema == table.schema && shadow.table.starts_with('_') &&
         (bare(shadow.table) == stem + "_gho" || bare(shadow.table) == stem + "_new");
}

void FollowRenamedColumns(ForeignKey& key, const TableSpec& before, const TableSpec& after) {
  for (std::string& name : key.parent_columns) {
    const ColumnSpec* old = before.Find(name);
    if (old == nullptr) continue;
    const auto now = std::ranges::find(after.columns, old->number, &ColumnSpec::number);
    if (now != after.columns.end()) name = now->name;
  }
}

class Interpreter {
 public:
  Interpreter(const Statement& statement, const TablesSpec& tables, Catalog& catalog,
              Effects& effects)
      : statement_(statement),
        tables_(tables),
        catalog_(catalog),
        effects_(effects),
        in_(statement.sql, statement.dialect) {}

  void Run() {
    if (in_.Skip("set statement")) {
      while (!in_.done() && !in_.Skip("for")) in_.SkipItem();
    }
    try {
      if (in_.Skip("create")) return Create();
      if (in_.Skip("alter")) return Alter();
      if (in_.Skip("drop")) return Drop();
      if (in_.Skip("rename table") || in_.Skip("rename tables")) return RenameAll();
      if (in_.Skip("truncate")) return Truncate();
      if (in_.IsOneOf({"insert", "update", "delete", "replace", "load", "select", "do", "with"})) {
        MissRows();
      }
    } catch (const NotUnderstood& why) {
      for (const TableName& name : named_) {
        const std::string cause = fmt::format("has had DDL with {}", why.what());
        Forget(name, cause, tables_, catalog_, effects_);
      }
    }
  }

 private:
  std::string Folded(const std::string& name) const {
    return statement_.dialect.lowers_names ? LowerAscii(name) : name;
  }

  TableName TakeTable() {
    TableName name{Folded(statement_.database), Folded(in_.TakeName())};
    if (in_.Skip(".")) name = {name.table, Folded(in_.TakeName())};
    return name;
  }

  // For one that the statement changes.
  TableName TakeSubject() { return named_.emplace_back(TakeTable()); }

  [[nodiscard]] std::string CharsetOf(const std::string& database) const {
    const auto found = catalog_.charsets.find(database);
    return found == catalog_.charsets.end() ? "unknown" : found->second;
  }

  [[nodiscard]] bool HasSelected(const std::string& database) const {
    return std::ranges::any_of(catalog_.tables(), [&](const auto& entry) {
      return entry.first.schema == database && entry.second->admitted;
    });
  }

  void Put(const TableName& name, CatalogTable table) {
    catalog_.Put(name, std::move(table));
    effects_.touched.insert(name);
    effects_.changed = true;
  }

  void Erase(const TableName& name) {
    effects_.touched.insert(name);
    effects_.changed = effects_.changed || catalog_.Find(name) != nullptr;
    catalog_.Erase(name);
  }

  void Create() {
    const bool replaces = in_.Skip("or replace");
    if (in_.Skip("database") || in_.Skip("schema")) return CreateDatabase(replaces);
    if (in_.Skip("table")) return CreateTable(replaces);
    const bool unique = in_.Skip("unique");
    const bool special = in_.Skip("fulltext") || in_.Skip("spatial") || in_.Skip("vector");
    if (!in_.Skip("index")) return;
    const bool optional = in_.Skip("if not exists");
    const std::string index = in_.TakeName();
    while (!in_.done() && !in_.Skip("on")) in_.Take();
    Edit(TakeSubject(), [&](TableEditor& editor) {
      if (replaces || optional) editor.DropIndex(index);
      while (!in_.done() && !in_.Is("(")) in_.Take();
      editor.ParseIndex(in_, unique, !special, index);
    });
  }

  void CreateDatabase(bool replaces) {
    const bool optional = in_.Skip("if not exists");
    const std::string database = Folded(in_.TakeName());
    if (optional && catalog_.charsets.contains(database)) return;
    if (replaces) DropDatabase(database);
    SetCharset(database, statement_.server_charset);
  }

  void SetCharset(const std::string& database, std::string charset) {
    while (!in_.done()) {
      if (!ParseCharset(in_, charset)) in_.Take();
    }
    catalog_.charsets[database] = charset == "default" ? statement_.server_charset : charset;
    effects_.changed = true;
  }

  void CreateTable(bool replaces) {
    const bool optional = in_.Skip("if not exists");
    const TableName name = TakeSubject();
    const CatalogTable* existing = catalog_.Find(name);
    if (optional && existing != nullptr) return;
    if (!tables_.selection.Selects(name) && !HasSelected(name.schema)) return;
    // A table that a start in the past has found in today's catalog is this one.
    const bool is_awaited = existing != nullptr && !existing->known && !replaces;
    CatalogTable table{.id = is_awaited ? existing->id : 0,
                       .known = true,
                       .admitted = is_awaited ? existing->admitted : AdmitsNew(tables_, name),
                       .created_after = statement_.after};
    if (in_.Skip("like") || in_.Skip("( like")) {
      const CatalogTable* model = catalog_.Find(TakeTable());
      if (model == nullptr || !model->known) throw NotUnderstood("the columns of another table");
      table.spec = model->spec;
      table.spec.foreign_keys.clear();
    } else {
      TableEditor editor({}, name.schema, CharsetOf(name.schema));
      editor.ParseDefinition(in_);
      table.spec = editor.Finish();
    }
    Put(name, std::move(table));
  }

  void Alter() {
    if (in_.Skip("database") || in_.Skip("schema")) {
      const bool has_name = !in_.IsOneOf(
          {"default", "character", "char", "charset", "collate", "comment", "encryption", "read"});
      const std::string database = Folded(has_name ? in_.TakeName() : statement_.database);
      return SetCharset(database, CharsetOf(database));
    }
    in_.Skip("online");
    const bool ignores = in_.Skip("ignore");
    if (!in_.Skip("table")) return;
    in_.Skip("if exists");
    const TableName name = TakeSubject();
    if (in_.Skip("wait")) in_.Take();
    in_.Skip("nowait");
    const Tokens clauses = in_;
    const std::optional<TableName> new_name = FollowOtherTables(name);
    if (ignores) AddRepair(name, {.removed = true, .cause = "was altered with IGNORE"});
    in_ = clauses;
    try {
      Edit(name, [&](TableEditor& editor) {
        do {
          editor.ParseClause(in_);
        } while (in_.Skip(","));
      });
    } catch (const NotUnderstood& why) {
      Forget(name, fmt::format("has had DDL with {}", why.what()), tables_, catalog_, effects_);
    }
    if (new_name) Rename(name, *new_name);
  }

  // For the clauses of an ALTER TABLE that name another table. Returns any new name.
  std::optional<TableName> FollowOtherTables(const TableName& name) {
    std::optional<TableName> new_name;
    do {
      if (in_.Skip("rename") && !in_.IsOneOf({"column", "index", "key"})) {
        if (!in_.Skip("to") && !in_.Skip("as")) in_.Skip("=");
        new_name = TakeTable();
      } else if (in_.Skip("exchange partition") || in_.Skip("convert partition") ||
                 in_.Is("convert")) {
        while (!in_.AtSeparator() && !in_.Skip("table")) in_.SkipItem();
        if (in_.AtSeparator()) continue;
        const Repair repair = Repair::Of(kDdl, 0, "has exchanged rows with another table");
        AddRepair(name, repair);
        const TableName other = TakeTable();
        AddRepair(other, repair);
        effects_.touched.insert(other);  // It may have come or gone, which the catalog will show.
      }
      in_.SkipToSeparator();
    } while (in_.Skip(","));
    return new_name;
  }

  void Edit(const TableName& name, const std::function<void(TableEditor&)>& parse) {
    effects_.touched.insert(name);
    const CatalogTable* existing = catalog_.Find(name);
    if (existing == nullptr || !existing->known) return;
    CatalogTable table = *existing;
    TableEditor editor(table.spec, name.schema, CharsetOf(name.schema));
    parse(editor);
    table.spec = editor.Finish();
    if (!editor.repair().empty()) AddRepair(name, editor.repair());
    if (table.spec == existing->spec) return;
    const TableSpec before = existing->spec;
    const TableSpec after = table.spec;
    Put(name, std::move(table));
    EditReferences(name, [&](ForeignKey& key) { FollowRenamedColumns(key, before, after); });
  }

  // The server keeps the children's foreign keys in step with their parent's names.
  void EditReferences(const TableName& parent, const std::function<void(ForeignKey&)>& edit) {
    std::map<TableName, CatalogTable> edited;
    for (const auto& [name, table] : catalog_.tables()) {
      std::vector<ForeignKey> keys = table->spec.foreign_keys;
      for (ForeignKey& key : keys) {
        if (key.parent == parent) edit(key);
      }
      if (keys != table->spec.foreign_keys) (edited[name] = *table).spec.foreign_keys = keys;
    }
    for (auto& [name, table] : edited) Put(name, std::move(table));
  }

  void MoveReferences(const TableName& from, const TableName& to) {
    EditReferences(from, [&](ForeignKey& key) { key.parent = to; });
  }

  void AddRepair(const TableName& name, const Repair& repair) {
    const CatalogTable* table = catalog_.Find(name);
    if (table != nullptr && table->streamed()) effects_.AddRepair(table->id, repair);
  }

  void Drop() {
    const bool is_database = in_.Skip("database") || in_.Skip("schema");
    const bool is_index = in_.Skip("index");
    if (!is_database && !is_index && !in_.Skip("table") && !in_.Skip("tables")) return;
    in_.Skip("if exists");
    if (is_database) return DropDatabase(Folded(in_.TakeName()));
    if (is_index) {
      const std::string index = in_.TakeName();
      in_.Expect("on");
      return Edit(TakeSubject(), [&](TableEditor& editor) { editor.DropIndex(index); });
    }
    do {
      Erase(TakeTable());
    } while (in_.Skip(","));
  }

  void DropDatabase(const std::string& database) {
    for (const auto& [name, table] : Catalog::Tables(catalog_.tables())) {
      if (name.schema == database) Erase(name);
    }
    catalog_.charsets.erase(database);
    effects_.changed = true;
  }

  void RenameAll() {
    in_.Skip("if exists");
    std::vector<std::pair<TableName, TableName>> steps;
    do {
      TableName from = TakeSubject();
      if (in_.Skip("wait")) in_.Take();
      in_.Skip("nowait");
      in_.Expect("to");
      steps.emplace_back(std::move(from), TakeSubject());
    } while (in_.Skip(","));
    const bool is_cutover = steps.size() == 2 && steps[0].first == steps[1].second &&
                            IsShadowOf(steps[1].first, steps[0].first);
    if (is_cutover && CutOver(steps[0].first, steps[1].first, steps[0].second)) return;
    for (const auto& [from, to] : steps) Rename(from, to);
  }

  // To consumers, that is an ALTER TABLE. False if too little is known of the two.
  bool CutOver(const TableName& name, const TableName& shadow_name, const TableName& aside) {
    const CatalogTable* old = catalog_.Find(name);
    const CatalogTable* shadow = catalog_.Find(shadow_name);
    if (old == nullptr || shadow == nullptr || !old->known || !shadow->known) return false;
    CatalogTable table = *old;
    table.spec = shadow->spec;
    Renumber(table.spec, old->spec);
    // The tool has copied the rows, and a new unique key can have left some out.
    Repair repair = EffectOnRows(old->spec, table.spec);
    repair.Merge({.removed = true, .cause = "has been replaced by an online migration"});
    AddRepair(name, repair);
    Put(aside, {.spec = old->spec, .known = true, .admitted = AdmitsNew(tables_, aside)});
    Put(name, std::move(table));
    Erase(shadow_name);
    MoveReferences(name, aside);
    MoveReferences(shadow_name, name);
    return true;
  }

  void Rename(const TableName& from, const TableName& to) {
    if (from == to) return;
    MoveReferences(from, to);
    const CatalogTable* existing = catalog_.Find(from);
    if (existing == nullptr) {
      Erase(to);
      return Forget(to, "has come from outside the selection", tables_, catalog_, effects_);
    }
    CatalogTable table = *existing;
    table.created_after = 0;
    table.admitted = tables_.selection.Selects(to) && (table.admitted || AdmitsNew(tables_, to));
    Erase(from);
    Put(to, std::move(table));
  }

  void Truncate() {
    in_.Skip("table");
    effects_.truncated.push_back(TakeTable());
  }

  // Triggers, views and foreign keys can lead it to other tables than it names.
  void MissRows() {
    std::set<std::string> words{Folded(statement_.database)};
    for (; !in_.done(); in_.Take()) {
      if (in_.next().kind == Token::Kind::kString) continue;
      const std::string word = Folded(in_.next().text);
      if (catalog_.charsets.contains(word)) words.insert(word);
    }
    const auto is_named = [&](const TableName& name) { return words.contains(name.schema); };
    bool concerns_any = false;
    for (const auto& [name, table] : catalog_.tables()) {
      if (!table->streamed()) continue;
      if (!is_named(name) && std::ranges::none_of(AncestorsOf(catalog_, {name}), is_named))
        continue;
      effects_.unlogged[table->id].Merge(
          Repair::Of(kLoss, 0, "may have been changed by a logged statement"));
      concerns_any = true;
    }
    if (!concerns_any) return;
    effects_.warnings.emplace(
        "RowsNotLogged: a session has logged a statement instead of its rows, so the tables of its "
        "databases are resynced. Let every session use binlog_format = ROW");
  }

  const Statement& statement_;
  const TablesSpec& tables_;
  Catalog& catalog_;
  Effects& effects_;
  Tokens in_;
  std::vector<TableName> named_;
};

}  // namespace

void Interpret(const Statement& statement, const TablesSpec& tables, Catalog& catalog,
               Effects& effects) {
  Interpreter(statement, tables, catalog, effects).Run();
}

void Forget(const TableName& name, const std::string& cause, const TablesSpec& tables,
            Catalog& catalog, Effects& effects) {
  effects.touched.insert(name);
  const CatalogTable* existing = catalog.Find(name);
  if (existing == nullptr && !tables.selection.Selects(name)) return;
  CatalogTable table =
      existing != nullptr ? *existing : CatalogTable{.admitted = AdmitsNew(tables, name)};
  if (table.known && table.streamed()) {
    effects.AddRepair(table.id, Repair::Of(kLoss, 0, cause));
    effects.warnings.insert(fmt::format(
        "DefinitionUnknown: {} {}. Its changes are left out until its definition has been read, "
        "and then it is resynced",
        name.ToString(), cause));
  }
  table.known = false;
  table.created_after = 0;
  catalog.Put(name, std::move(table));
  effects.changed = true;
}

TableSpec ParseCreateTable(std::string_view sql, bool is_mariadb, const std::string& database) {
  Tokens in(sql, {.is_mariadb = is_mariadb});
  in.Expect("create table");
  in.TakeName();
  TableEditor editor({}, database, "unknown");
  editor.ParseDefinition(in);
  return editor.Finish();
}

}  // namespace vastcdc::mysql
