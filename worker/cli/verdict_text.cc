#include "worker/cli/verdict_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/base/printable.h"
#include "common/base/text.h"

namespace vastcdc::cli {
namespace {

std::array<std::pair<const char*, const Finding*>, 3> FindingsOf(const TableVerdict& table) {
  return {{{"missing", &table.missing}, {"extra", &table.extra}, {"differing", &table.differing}}};
}

std::string CountsAsText(const Verdict& verdict) {
  std::size_t width = 5;
  for (const TableVerdict& table : verdict.tables) {
    width = std::max(width, table.Label().size());
  }
  const auto line = [&](const auto&... cells) {
    return fmt::format("{1:<{0}}  {2:>12}  {3:>12}  {4:>9}  {5:>9}  {6:>9}\n", width, cells...);
  };
  std::string text = line("TABLE", "ROWS", verdict.of_next_source ? "NEXT ROWS" : "RECORDS",
                          "MISSING", "EXTRA", "DIFFERING");
  for (const TableVerdict& table : verdict.tables) {
    const std::string name = table.Label();
    text += table.obstacle.empty() ? line(name, table.rows, table.records, table.missing.count,
                                          table.extra.count, table.differing.count)
                                   : line(name, "-", "-", "-", "-", "-");
  }
  return text;
}

std::string DetailsAsText(const TableVerdict& table) {
  std::string text;
  if (!table.obstacle.empty())
    text += fmt::format("  Not compared. {}\n", EscapeControls(table.obstacle));
  for (const auto& [name, finding] : FindingsOf(table)) {
    if (finding->keys.empty()) continue;
    text += fmt::format("  {}: {}{}\n", name, EscapeControls(Join(finding->keys, " ")),
                        finding->count > finding->keys.size() ? " ..." : "");
  }
  for (const std::string& note : table.notes) text += fmt::format("  {}\n", EscapeControls(note));
  if (text.empty()) return text;
  return fmt::format("\n{} (topic {})\n{}", table.Label(), table.topic, text);
}

}  // namespace

std::string VerdictAsText(const Verdict& verdict) {
  std::string text = CountsAsText(verdict);
  for (const TableVerdict& table : verdict.tables) text += DetailsAsText(table);
  text += '\n';
  for (const std::string& note : verdict.notes) text += EscapeControls(note) + '\n';
  if (verdict.agrees() && verdict.of_next_source) return text + "The two sources agree.\n";
  if (verdict.agrees()) return text + "The topics agree with the tables.\n";
  const bool differs = std::ranges::any_of(verdict.tables, [](const TableVerdict& table) {
    return table.obstacle.empty() && !table.agrees();
  });
  if (!differs) return text + "Not every table could be compared.\n";
  if (verdict.of_next_source) return text + "The next source differs. Correct its rows first.\n";
  return text + "The topics differ from the tables. A request for a Resync sends what they lack.\n";
}

std::string VerdictAsJson(const Verdict& verdict) {
  using Json = nlohmann::ordered_json;
  Json tables = Json::array();
  for (const TableVerdict& table : verdict.tables) {
    Json entry{{"schema", table.table.schema},
               {"table", table.table.table},
               {"topic", table.topic},
               {"agrees", table.agrees()},
               {"notCompared", table.obstacle.empty() ? Json() : Json(table.obstacle)},
               {"rows", table.rows},
               {"records", table.records}};
    for (const auto& [name, finding] : FindingsOf(table)) {
      Json keys = Json::array();
      for (const std::string& key : finding->keys) {
        Json parsed = Json::parse(key, nullptr, /*allow_exceptions=*/false);
        keys.push_back(parsed.is_discarded() ? Json(key) : std::move(parsed));
      }
      entry[name] = {{"count", finding->count}, {"keys", keys}};
    }
    if (!table.subscription.empty()) entry["subscription"] = table.subscription;
    entry["unconfirmed"] = table.unconfirmed;
    entry["notes"] = table.notes;
    tables.push_back(std::move(entry));
  }
  const Json report{{"agrees", verdict.agrees()}, {"tables", tables}, {"notes", verdict.notes}};
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace vastcdc::cli
