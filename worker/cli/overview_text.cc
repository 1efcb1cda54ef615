#include "worker/cli/overview_text.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/printable.h"
#include "worker/cli/terminal_line.h"
#include "worker/overview/overview.h"

namespace vastcdc::cli {
namespace {

using kube::IntegerAt;
using kube::TextAt;
using overview::ItemsAt;

std::string AgeText(std::int64_t seconds) {
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string IncidentText(const kube::Json& parent, std::string_view name) {
  if (kube::FieldAt(parent, {name}) == nullptr) return "";
  return fmt::format("{} {}: {}", TextAt(parent, {name, "time"}), TextAt(parent, {name, "reason"}),
                     TextAt(parent, {name, "message"}));
}

std::string LagText(const kube::Json& summary) {
  std::vector<std::string> parts;
  if (const auto seconds = IntegerAt(summary, {"lagSeconds"})) parts.push_back(AgeText(*seconds));
  if (const auto bytes = IntegerAt(summary, {"lagBytes"})) parts.push_back(SizeText(*bytes));
  return Join(parts, ", ");
}

std::string CopyText(const kube::Json& summary) {
  const auto number = [&](const char* name) { return IntegerAt(summary, {"snapshot", name}); };
  if (!number("tablesLeft")) return "";
  std::string text = fmt::format("tables left: {}", *number("tablesLeft"));
  if (const auto rows = number("rows")) {
    text += fmt::format(", {} of about {} rows", *rows, number("estimatedRows").value_or(0));
  }
  if (const auto left = number("secondsLeft")) text += fmt::format(", {} to go", AgeText(*left));
  const std::string table = TextAt(summary, {"snapshot", "table"});
  return table.empty() ? text : fmt::format("{}, now {}", text, table);
}

std::string TransactionText(const kube::Json& one) {
  std::string text =
      fmt::format("{} is {}", TextAt(one, {"id"}), LowerAscii(TextAt(one, {"state"})));
  if (TextAt(one, {"state"}) == "Decoding") text = TextAt(one, {"id"}) + " is being decoded";
  const std::string name = TextAt(one, {"preparedAs"});
  if (!name.empty()) text += " as " + Quote(name, '\'');
  if (const auto age = IntegerAt(one, {"ageSeconds"})) text += ", age " + AgeText(*age);
  for (const char* field : {"session", "user", "database"}) {
    const std::string value = TextAt(one, {field});
    if (!value.empty()) text += fmt::format(", {} {}", field, value);
  }
  if (const auto rows = IntegerAt(one, {"rows"})) text += fmt::format(", rows changed: {}", *rows);
  if (const auto bytes = IntegerAt(one, {"decodedBytes"})) {
    text += fmt::format(", {} decoded", SizeText(*bytes));
  }
  return text;
}

std::string DivergedText(const kube::Json& table) {
  const std::string subscription = TextAt(table, {"subscription"});
  return fmt::format("{}{} {}: {}", TextAt(table, {"table"}),
                     subscription.empty() ? "" : " in " + subscription, TextAt(table, {"reason"}),
                     TextAt(table, {"message"}));
}

std::string SubscriptionTable(const kube::Json& subscriptions) {
  std::size_t width = std::string_view("SUBSCRIPTION").size();
  for (const kube::Json& one : subscriptions) width = std::max(width, TextAt(one, {"name"}).size());
  const auto row = [&](const auto&... cells) {
    return EscapeControls(fmt::format("{1:{0}}  {2:9}  {3:>6}  {4:>7}  {5:>8}  {6:>10}  {7:>12}",
                                      width, cells...)) +
           "\n";
  };
  std::string text =
      row("SUBSCRIPTION", "STATE", "TABLES", "TO COPY", "DIVERGED", "ROWS", "DEAD LETTERS");
  for (const kube::Json& one : subscriptions) {
    const auto number = [&](const char* name) { return IntegerAt(one, {name}).value_or(0); };
    text +=
        row(TextAt(one, {"name"}), TextAt(one, {"state"}), number("tables"), number("tablesLeft"),
            number("divergedTableCount"), number("rows"), number("deadLetters"));
    const std::string error = IncidentText(one, "error");
    if (!error.empty()) text += fmt::format("  {}\n", EscapeControls(error));
  }
  return text;
}

}  // namespace

std::string OverviewAsText(const kube::Json& summary) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("{:14}{}\n", label, EscapeControls(value));
  };
  const auto add_each = [&](std::string_view label, const char* field, const auto& text_of) {
    for (const kube::Json& item : ItemsAt(summary, {field})) add(label, text_of(item));
  };
  const auto itself = [](const kube::Json& item) { return TextAt(item, {}); };
  const std::string why = TextAt(summary, {"message"});
  add("Pipeline", TextAt(summary, {"pipeline"}));
  add("State", TextAt(summary, {"state"}) + (why.empty() ? "" : ". " + why));
  if (const auto pid = IntegerAt(summary, {"pid"})) add("Process", std::to_string(*pid));
  add_each("Problem", "problems", itself);
  add("Lag", LagText(summary));
  add_each("Delay", "delays", itself);
  add_each("Transaction", "transactions", TransactionText);
  if (const auto bytes = IntegerAt(summary, {"retainedWalBytes"}))
    add("Retained WAL", SizeText(*bytes));
  if (const auto left = IntegerAt(summary, {"retentionLeftSeconds"})) {
    add("Binlog", "the server may purge what is needed in " + AgeText(*left));
  }
  add("Position", TextAt(summary, {"position"}));
  add("Last commit", TextAt(summary, {"lastCommitAt"}));
  add("Copy", CopyText(summary));
  add_each("Diverged", "divergedTables", DivergedText);
  const std::int64_t unlisted = IntegerAt(summary, {"divergedTableCount"}).value_or(0) -
                                std::ssize(ItemsAt(summary, {"divergedTables"}));
  if (unlisted > 0) add("Diverged", fmt::format("and {} more", unlisted));
  add_each("Warning", "tableWarnings", itself);
  add("Last request", TextAt(summary, {"requestId"}));
  add("Last error", IncidentText(summary, "lastError"));
  add("Last gap", IncidentText(summary, "lastGap"));
  add_each("Not known", "unknown", itself);
  const kube::Json& subscriptions = ItemsAt(summary, {"subscriptions"});
  if (subscriptions.empty()) return text;
  text += summary.value("reportIsCurrent", false) ? "\n" : "\nAs of the last report:\n";
  return text + SubscriptionTable(subscriptions);
}

}  // namespace vastcdc::cli
