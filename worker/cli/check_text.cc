#include "worker/cli/check_text.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/base/printable.h"
#include "common/base/text.h"

namespace vastcdc::cli {
namespace {

using Outcome = Checklist::Outcome;
using OrderedJson = nlohmann::ordered_json;

constexpr std::size_t kLineWidth = 96;
constexpr std::size_t kWidestSubject = 40;

struct PlaceText {
  const char* key;
  const char* heading;
};

// In the order of Fix::Place.
constexpr auto kPlaces = std::to_array<PlaceText>({
    {"sql", "As an administrator, connected to the pipeline's database:"},
    {"pg_hba", "In pg_hba.conf, above any line that rejects; then reload the server:"},
    {"serverSettings", "In postgresql.conf; then reload the server:"},
    {"mysqlSettings", "In my.cnf, under [mysqld], so that it holds after a restart:"},
    {"kafka", "With Kafka's tools, adding --command-config for your own login:"},
    {"brokerSettings", "In each broker's server.properties; then restart it:"},
    {"manifest", "In the manifest, under spec:"},
});
// In the order of Outcome.
constexpr auto kOutcomes = std::to_array<const char*>({"ok", "warning", "failed", "untested"});

const PlaceText& TextOf(Fix::Place place) { return kPlaces.at(static_cast<std::size_t>(place)); }
const char* WordFor(Outcome outcome) { return kOutcomes.at(static_cast<std::size_t>(outcome)); }

// Further lines are indented as far as `lead` reaches.
std::string Paragraph(const std::string& lead, std::string_view text) {
  std::string lines = lead;
  std::size_t used = 0;
  const std::string escaped = EscapeControls(text);
  for (const std::string_view word : Split(escaped, ' ')) {
    if (used > 0 && lead.size() + used + word.size() >= kLineWidth) {
      lines += "\n" + std::string(lead.size(), ' ');
      used = 0;
    }
    if (used > 0) lines += ' ';
    lines += word;
    used += word.size() + 1;
  }
  return lines + "\n";
}

std::string FixesAsText(const std::vector<Fix>& fixes) {
  std::string text;
  std::optional<Fix::Place> place;
  for (const Fix& fix : fixes) {
    if (std::exchange(place, fix.place) != fix.place) {
      text += fmt::format("   {}\n", TextOf(fix.place).heading);
    }
    for (const std::string_view line : Split(fix.text, '\n'))
      text += fmt::format("      {}\n", EscapeControls(line));
  }
  return text;
}

OrderedJson FixesAsJson(const std::vector<Fix>& fixes) {
  OrderedJson list = OrderedJson::array();
  for (const Fix& fix : fixes)
    list.push_back({{"place", TextOf(fix.place).key}, {"text", fix.text}});
  return list;
}

// Exact fixes take the place of the general remedy.
std::string Explanation(const Problem& problem) {
  if (problem.fixes.empty()) return problem.ToError().what();
  return fmt::format("{}: {}.", problem.cause.reason, problem.seen);
}

std::string Printed(const OrderedJson& document) {
  return document.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

}  // namespace

std::string ChecklistAsText(const Checklist& list) {
  std::size_t width = 0;
  for (const Checklist::Item& item : list.items()) {
    width = std::max(width, std::min(item.subject.size(), kWidestSubject));
  }
  std::string overview;
  std::string details;
  int number = 0;
  for (const Checklist::Item& item : list.items()) {
    overview += fmt::format(
        "{:<8}  {:<{}}  {}\n", item.outcome == Outcome::kFailed ? "FAILED" : WordFor(item.outcome),
        EscapeControls(item.subject), width,
        item.problem ? fmt::format("{}, see {} below", item.problem->cause.reason, ++number)
                     : EscapeControls(item.note));
    if (!item.problem) continue;
    details += "\n" + Paragraph(fmt::format("{}. ", number), Explanation(*item.problem)) +
               FixesAsText(item.problem->fixes);
  }
  return fmt::format("{}{}\n{}: {} failed, {} with a warning, {} untested, {} ok.\n", overview,
                     details, list.Count(Outcome::kFailed) == 0 ? "Ready" : "Not ready",
                     list.Count(Outcome::kFailed), list.Count(Outcome::kWarning),
                     list.Count(Outcome::kSkipped), list.Count(Outcome::kPassed));
}

std::string ChecklistAsJson(const Checklist& list) {
  OrderedJson checks = OrderedJson::array();
  for (const Checklist::Item& item : list.items()) {
    OrderedJson check{{"subject", item.subject},
                      {"outcome", WordFor(item.outcome)},
                      {"message", item.problem ? Explanation(*item.problem) : item.note}};
    if (item.problem) {
      check["reason"] = item.problem->cause.reason;
      check["fixes"] = FixesAsJson(item.problem->fixes);
    }
    checks.push_back(std::move(check));
  }
  return Printed({{"ready", list.Count(Outcome::kFailed) == 0}, {"checks", checks}});
}

std::string SetupScriptsAsText(std::span<const SetupScript> scripts) {
  std::string text;
  for (const SetupScript& script : scripts) {
    text += fmt::format("{}== {} ==\n", text.empty() ? "" : "\n\n", EscapeControls(script.title));
    int number = 0;
    for (const SetupScript::Request& request : script.requests) {
      text += "\n" + Paragraph(fmt::format("{}. ", ++number), request.text) +
              FixesAsText(request.fixes);
    }
  }
  return text;
}

std::string SetupScriptsAsJson(std::span<const SetupScript> scripts) {
  OrderedJson list = OrderedJson::array();
  for (const SetupScript& script : scripts) {
    OrderedJson requests = OrderedJson::array();
    for (const SetupScript::Request& request : script.requests) {
      requests.push_back({{"text", request.text}, {"fixes", FixesAsJson(request.fixes)}});
    }
    list.push_back({{"title", script.title}, {"requests", requests}});
  }
  return Printed({{"tickets", list}});
}

}  // namespace vastcdc::cli
