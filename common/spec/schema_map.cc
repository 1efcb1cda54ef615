#include "common/spec/schema_map.h"

#include <algorithm>

#include "common/spec/canal_rules.h"

namespace vastcdc {
namespace {

// `may_idle` says that a pattern does no harm if it matches nothing, as it does in `include`.
std::vector<TablePattern> MapPattern(const SourceSpec& source, const TablePattern& pattern,
                                     bool may_idle) {
  std::vector<TablePattern> mapped;
  bool stays = may_idle && pattern.has_schema_wildcard();
  for (const auto& [name, schema] : source.schemas) {
    if (!pattern.MatchesSchema(name)) continue;
    if (pattern.MatchesSchema(schema)) {
      stays = true;
    } else {
      mapped.push_back(pattern.InSchema(schema));
    }
  }
  if (stays || mapped.empty()) mapped.push_back(pattern);
  return mapped;
}

void MapPatterns(const SourceSpec& source, std::vector<TablePattern>& patterns, bool may_idle) {
  for (const TablePattern& pattern : std::exchange(patterns, {})) {
    std::ranges::move(MapPattern(source, pattern, may_idle), std::back_inserter(patterns));
  }
}

template <typename Rule>
void MapRules(const SourceSpec& source, std::vector<Rule>& rules) {
  for (const Rule& rule : std::exchange(rules, {})) {
    for (TablePattern& match : MapPattern(source, rule.match, /*may_idle=*/true)) {
      rules.emplace_back(rule).match = std::move(match);
    }
  }
}

}  // namespace

void ApplySchemaMap(Pipeline& pipeline) {
  const SourceSpec& source = pipeline.source;
  if (source.schemas.empty()) return;
  MapPatterns(source, pipeline.tables.selection.include, /*may_idle=*/false);
  MapPatterns(source, pipeline.tables.selection.exclude, /*may_idle=*/true);
  MapPatterns(source, pipeline.request.tables, /*may_idle=*/false);
  MapRules(source, pipeline.tables.rules);
  CanalRules canal = RulesOf(pipeline.kafka.canal);
  MapRules(source, canal.types);
  pipeline.kafka.canal.rules = std::make_shared<const CanalRules>(std::move(canal));
}

TableName ManifestName(const SourceSpec& source, TableName table) {
  for (const auto& [name, schema] : source.schemas) {
    if (schema == table.schema) return {name, std::move(table.table)};
  }
  return table;
}

}  // namespace vastcdc
