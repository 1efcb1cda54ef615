#include "worker/import/tables_section.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "common/base/text.h"
#include "worker/import/causes.h"
#include "worker/import/table_filter.h"

namespace vastcdc::import {
namespace {

constexpr std::size_t kMostPatterns = 2000;

std::string FilterKey(std::string_view name) {
  return fmt::format("canal.instance.filter.{}", name);
}

// What is to be said of a regex, if anything.
std::string Remark(std::string_view regex, const Translation& translation) {
  if (Trim(regex) != regex) return "has a space beside it and so matched nothing; it is left out";
  if (translation.fit == Translation::Fit::kNone) {
    return "cannot be said with * alone and is left out; list its tables";
  }
  if (translation.patterns.empty()) return "matches no database.table and is left out";
  if (translation.fit == Translation::Fit::kExact) return "";
  return fmt::format("cannot be said exactly with * alone; check the tables that {} matches",
                     Join(translation.patterns, " or "));
}

// The list at spec.tables.`field`.
Fields Patterns(Settings& settings, const std::string& key, std::string_view filter,
                std::string_view field, Comments& comments) {
  Fields patterns = Fields::array();
  std::set<std::string> seen;
  const std::vector<std::string_view> regexes = SplitFilter(filter);
  for (const std::string_view regex : regexes) {
    if (regexes.size() > kMostPatterns || seen.size() > kMostPatterns) {
      throw Error(kBadCanalSetting, "{} makes more than {} patterns", key, kMostPatterns);
    }
    const Translation translation = TranslateRegex(regex);
    const std::string remark = Remark(regex, translation);
    if (!remark.empty()) {
      settings.Note(key, fmt::format("has {}, which {}", Quote(regex, '\''), remark));
    }
    if (Trim(regex) != regex) continue;
    for (const std::string& pattern : translation.patterns) {
      if (!seen.insert(pattern).second) continue;
      if (!remark.empty()) {
        comments[fmt::format("/spec/tables/{}/{}", field, patterns.size())] =
            "CHECK: not exactly Canal's regex";
      }
      patterns.push_back(pattern);
    }
  }
  return patterns;
}

// By the pattern of a table, its columns.
std::map<std::string, std::vector<std::string>> FieldLists(Settings& settings,
                                                           const std::string& key) {
  std::map<std::string, std::vector<std::string>> lists;
  const std::string text = settings.Text(key).value_or("");
  for (const std::string_view entry : Split(text, ',')) {
    if (Trim(entry).empty()) continue;
    const std::vector<std::string_view> sides = Split(entry, ':');
    const std::vector<std::string_view> name = Split(Trim(sides.front()), '.');
    std::vector<std::string> columns;
    for (const std::string_view column : Split(Trim(sides.back()), '/')) {
      if (!column.empty()) columns.emplace_back(column);
    }
    // Canal compares the name as it stands, so a regex there matches nothing.
    if (sides.size() != 2 || name.size() != 2 || name[0].empty() || name[1].empty() ||
        columns.empty() || sides[0].find_first_of("*\\") != std::string_view::npos) {
      settings.Note(key, fmt::format("has {}, which is not database.table:column/column. Canal "
                                     "ignored it, and it is left out",
                                     Quote(entry, '\'')));
      continue;
    }
    lists[PatternLiteral(name[0]) + "." + PatternLiteral(name[1])] = std::move(columns);
  }
  return lists;
}

// Empty if all are sent.
std::vector<std::string> Operations(Settings& settings) {
  const bool no_rows = settings.Flag(FilterKey("rows"), false);
  std::vector<std::string> sent;
  for (const char* operation : {"Insert", "Update", "Delete"}) {
    const bool filtered = settings.Flag(FilterKey("dml." + LowerAscii(operation)), false);
    if (!filtered && !no_rows) sent.emplace_back(operation);
  }
  if (sent.size() == 3) return {};
  sent.emplace_back("Truncate");  // kafka.canal.truncate has the last word.
  return sent;
}

Fields Rules(Settings& settings) {
  std::map<std::string, Fields> by_table;
  // Canal ignores the black list of a table that has the other.
  for (const auto& [key, field] :
       {std::pair("black.field", "dropColumns"), std::pair("field", "columns")}) {
    for (const auto& [table, columns] : FieldLists(settings, FilterKey(key))) {
      by_table[table] = {{"match", table}, {field, columns}};
    }
  }
  Fields rules = Fields::array();
  for (const auto& [table, rule] : by_table) rules.push_back(rule);
  const std::vector<std::string> operations = Operations(settings);
  if (operations.empty()) return rules;
  rules.push_back({{"match", "*.*"}});
  // A table has one rule only, so each repeats the operations.
  for (Fields& rule : rules) rule["operations"] = operations;
  return rules;
}

}  // namespace

Fields TablesSection(Settings& settings, Engine engine, Comments& comments) {
  const std::string white = FilterKey("regex");
  const std::string black = FilterKey("black.regex");
  Fields tables;
  tables["include"] =
      Patterns(settings, white, settings.Text(white).value_or(R"(.*\..*)"), "include", comments);
  if (tables["include"].empty()) tables["include"].push_back("REPLACE_ME.REPLACE_ME");
  const Fields exclude =
      Patterns(settings, black, settings.Text(black).value_or(""), "exclude", comments);
  if (!exclude.empty()) tables["exclude"] = exclude;
  if (const Fields rules = Rules(settings); !rules.empty()) tables["rules"] = rules;
  comments["/spec/tables"] =
      engine == Engine::kMysql
          ? "Each pattern of include must match a table."
          : "Each MySQL database is taken to be a schema of the same name. If one is not, change\n"
            "it here and add kafka.canal.database. Each pattern of include must match a table.";
  return tables;
}

}  // namespace vastcdc::import
