#include "worker/source/mysql/schema/catalog.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "common/db/mysql/admin/preflight.h"
#include "common/db/mysql/causes.h"
#include "common/spec/names.h"
#include "common/spec/subscriptions.h"
#include "common/state/json_fields.h"
#include "worker/source/mysql/decoding/charsets.h"
#include "worker/source/mysql/schema/cascades.h"

namespace vastcdc::mysql {
namespace {

std::set<std::string> ColumnsWithDefaults(const TableSpec& spec) {
  std::set<std::string> names;
  for (const ColumnSpec& column : spec.columns) {
    if (!column.default_sql.empty()) names.insert(column.name);
  }
  return names;
}

// Lists rather than objects, since there can be a hundred thousand columns.
nlohmann::json WriteTable(const TableName& name, const CatalogTable& table) {
  using nlohmann::json;
  const TableSpec& spec = table.spec;
  json object{{"name", state::ToJson(name)},
              {"id", table.id},
              {"known", table.known},
              {"admitted", table.admitted},
              {"refusal", table.refusal},
              {"columns", json::array()},
              {"key", spec.key},
              {"indexes", json::array()},
              {"charset", spec.charset},
              {"lastNumber", spec.last_number}};
  for (const ColumnSpec& one : spec.columns) {
    object["columns"].push_back(
        json::array({one.number, one.name, one.type, one.arguments, one.is_unsigned, one.zerofill,
                     one.charset, one.not_null, one.default_sql, one.generated}));
  }
  for (const IndexSpec& one : spec.indexes) {
    object["indexes"].push_back(json::array({one.name, one.columns, one.unique}));
  }
  for (const ForeignKey& one : spec.foreign_keys) {
    object["foreignKeys"].push_back(
        json::array({one.name, one.columns, state::ToJson(one.parent), one.parent_columns,
                     one.on_delete, one.on_update}));
  }
  return object;
}

TableSpec ReadSpec(const nlohmann::json& object) {
  TableSpec spec{.charset = object.at("charset"),
                 .last_number = state::IntegerAt<std::int32_t>(object, "lastNumber")};
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("a bad column");
  };
  for (const nlohmann::json& one : object.at("columns")) {
    const ColumnSpec& column = spec.columns.emplace_back(
        ColumnSpec{state::IntegerOf<std::int32_t>(one.at(0), "column number"), one.at(1), one.at(2),
                   one.at(3), one.at(4), one.at(5), one.at(6), one.at(7), one.at(8), one.at(9)});
    require(FindType(column.type) != nullptr &&
            (column.facts().family != Family::kText || IsSupportedCharset(column.charset)));
  }
  const auto read_numbers = [&](const nlohmann::json& list) {
    std::vector<std::int32_t> numbers;
    for (const nlohmann::json& number : list) {
      numbers.push_back(state::IntegerOf<std::int32_t>(number, "column number"));
      require(std::ranges::count(spec.columns, numbers.back(), &ColumnSpec::number) == 1);
    }
    return numbers;
  };
  spec.key = read_numbers(object.at("key"));
  for (const nlohmann::json& one : object.at("indexes")) {
    spec.indexes.push_back({one.at(0), read_numbers(one.at(1)), one.at(2)});
  }
  const auto read_action = [&](const nlohmann::json& number) {
    const auto action = ForeignKey::Action{state::IntegerOf<std::uint8_t>(number, "action")};
    require(action <= ForeignKey::Action::kSetNull);
    return action;
  };
  for (const nlohmann::json& one : object.value("foreignKeys", nlohmann::json::array())) {
    spec.foreign_keys.push_back({one.at(0), read_numbers(one.at(1)), state::TableNameOf(one.at(2)),
                                 one.at(3), read_action(one.at(4)), read_action(one.at(5))});
  }
  return spec;
}

std::shared_ptr<const TableDefinition> DefinitionOf(const TableName& name,
                                                    const CatalogTable& table) {
  TableDefinition definition{
      .schema = std::make_shared<const TableSchema>(SchemaOf(name, table.id, table.spec)),
      .version = ShortDigest(table.json)};
  for (const IndexSpec& index : table.spec.indexes) {
    if (!index.columns.empty()) definition.indexes.push_back({index.name, index.columns});
  }
  std::ranges::sort(definition.indexes, {}, &TableIndex::name);
  return std::make_shared<const TableDefinition>(std::move(definition));
}

std::shared_ptr<const TableNames> NamesOf(const TableName& name, const TableSpec& spec) {
  TableNames names{name};
  for (const ColumnSpec& column : spec.columns) names.columns[column.number] = column.name;
  return std::make_shared<const TableNames>(std::move(names));
}

void WarnOfUnreadableParents(const Catalog& catalog, std::vector<std::string>& warnings) {
  for (const TableName& name : AncestorsOf(catalog)) {
    const CatalogTable* table = catalog.Find(name);
    if (table == nullptr || table->known || table->refusal.empty()) continue;
    warnings.emplace_back(UnreadableParentProblem(name).ToError().what());
  }
}

}  // namespace

Catalog Catalog::Parse(std::string_view json) {
  if (json.empty()) return {};
  return state::ReadOrRefuse(json, "the stored catalog", [](const nlohmann::json& object) {
    Catalog catalog;
    catalog.charsets = object.at("charsets");
    catalog.applied_until = state::IntegerAt<std::uint64_t>(object, "appliedUntil");
    catalog.last_id_ = state::IntegerAt<TableId>(object, "lastId");
    for (const nlohmann::json& one : object.at("tables")) {
      catalog.Put(state::TableNameOf(one.at("name")),
                  {state::IntegerAt<TableId>(one, "id"), ReadSpec(one), one.at("known"),
                   one.at("admitted"), one.at("refusal")});
    }
    return catalog;
  });
}

std::string Catalog::Serialize() const {
  std::string json = fmt::format(R"({{"appliedUntil":{},"charsets":{},"lastId":{},"tables":[)",
                                 applied_until, state::Dump(charsets), last_id_);
  for (const auto& [name, table] : tables_) json.append(table->json) += ',';
  if (!tables_.empty()) json.pop_back();
  return json + "]}";
}

const CatalogTable* Catalog::Find(const TableName& name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second.get();
}

void Catalog::Put(const TableName& name, CatalogTable table) {
  if (table.id == 0) table.id = ++last_id_;
  table.json = state::Dump(WriteTable(name, table));
  table.definition = table.known ? DefinitionOf(name, table) : nullptr;
  tables_[name] = std::make_shared<const CatalogTable>(std::move(table));
}

void Catalog::RefuseCollisions(const Pipeline& pipeline) {
  std::map<TableId, const TableName*> by_age;
  for (const auto& [name, table] : tables_) {
    if (table->streamed()) by_age[table->id] = &name;
  }
  TopicClaims topics(pipeline);
  for (const auto& [id, name] : by_age) {
    const std::optional<TableName> holder = topics.Claim(*name);
    if (!holder) continue;
    CatalogTable table = *Find(*name);
    table.refusal = Error(db::kTopicCollision, "{} would share the topic {} with {}",
                          name->ToString(), TopicFor(pipeline, *holder), holder->ToString())
                        .what();
    Put(*name, std::move(table));
  }
}

CapturedTables Catalog::Capture(const Pipeline& pipeline, const Offset& at,
                                bool logs_cascades) const {
  CapturedTables captured{.read_after = at, .read_by = at, .selection = pipeline.tables.selection};
  captured.catalog = std::make_shared<const std::string>(Serialize());
  for (const auto& [name, table] : tables_) {
    const TableId id = table->id;
    if (HidesAny(pipeline) && !table->spec.columns.empty()) {
      captured.names[id] = NamesOf(name, table->spec);
    }
    // Without any definition, it may be a view.
    if (!table->streamed() || table->spec.columns.empty()) {
      captured.others[id] = name;
      if (!pipeline.tables.selection.Selects(name)) continue;
      captured.not_streamed.insert(id);
      if (!table->refusal.empty()) captured.warnings.push_back(table->refusal);
      if (table->admitted) continue;
      captured.warnings.push_back(
          fmt::format("{} is left out: it is new, and tables.onNew is Report", name.ToString()));
      continue;
    }
    CapturedTable& one = captured.tables[id] = {.name = name,
                                                .asked_for = table->asked_for,
                                                .ready = table->known,
                                                .has_key = !table->spec.key.empty(),
                                                .definition = table->definition};
    if (table->created_after != 0) one.created_at = {table->created_after + 1};
    one.filled_columns = ColumnsWithDefaults(table->spec);
    if (!table->spec.foreign_keys.empty() && !logs_cascades) {
      captured.warnings.emplace_back(CascadeProblem(name).ToError().what());
    }
  }
  if (!logs_cascades) WarnOfUnreadableParents(*this, captured.warnings);
  return captured;
}

bool AdmitsNew(const TablesSpec& spec, const TableName& name) {
  const auto names_it = [&](const TablePattern& pattern) {
    return pattern.Matches(name) && pattern.Example("a") == pattern.Example("b");
  };
  return spec.selection.Selects(name) &&
         (spec.include_new || std::ranges::any_of(spec.selection.include, names_it));
}

}  // namespace vastcdc::mysql
