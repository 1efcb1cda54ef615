#include "worker/subscription/column_plan.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "worker/subscription/causes.h"
#include "worker/subscription/column_finder.h"

namespace vastcdc {
namespace {

constexpr int kMaskedLength = 64;

class ColumnPlanner {
 public:
  ColumnPlanner(const TableRules& rules, const TableSchema& table, const NameHistory* history)
      : rules_(rules),
        table_(table),
        finder_(table, history),
        kept_(table.columns.size(), true),
        masks_(table.columns.size()) {}

  ColumnPlan Plan() {
    for (const TableRule* rule : rules_.hiding) Hide(*rule);
    ChooseColumns();
    plan_.schema.id = table_.id;
    plan_.hides_values =
        plan_.sources.size() < table_.columns.size() ||
        std::ranges::any_of(masks_, [](const auto& mask) { return mask.has_value(); });
    bool identifies = true;
    for (const std::size_t column : table_.key) {
      const std::optional<std::size_t> place = PlaceOf(column);
      if (place) plan_.schema.key.push_back(*place);
      plan_.hides_key = plan_.hides_key || !place || plan_.sources[*place].mask;
      identifies = identifies && place && plan_.sources[*place].mask != TableRule::Mask::kRedact;
    }
    if (identifies) plan_.identity = plan_.schema.key;
    const bool has_own_key = rules_.own != nullptr && !rules_.own->key.empty();
    const TableRule* keyed = has_own_key ? rules_.own : rules_.top;
    plan_.has_rule_key = keyed != nullptr && !keyed->key.empty();
    if (plan_.has_rule_key) ChooseKey(*keyed);
    return std::move(plan_);
  }

 private:
  // Where several rules apply, the one that shows least wins.
  void Hide(const TableRule& rule) {
    // The rule of a former name is checked against the table that has that name now.
    const auto check = [&](const std::string& name) {
      if (&rule == rules_.own || &rule == rules_.top) Require(rule, name);
    };
    std::ranges::for_each(rule.columns, check);
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      if (!rule.columns.empty() && !finder_.IsListed(i, rule.columns)) kept_[i] = false;
    }
    for (const std::string& name : rule.drop_columns) {
      check(name);
      for (const std::size_t i : finder_.Candidates(name)) kept_[i] = false;
    }
    for (const auto& [name, mask] : rule.masks) {
      check(name);
      for (const std::size_t i : finder_.Candidates(name)) {
        if (masks_[i] != TableRule::Mask::kRedact) masks_[i] = mask;
      }
    }
  }

  void ChooseColumns() {
    std::vector<Column> columns = table_.columns;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!masks_[i]) continue;
      // Nothing else is kept: a default or an enum's labels would give values away.
      columns[i] = {columns[i].name,
                    {.kind = TypeKind::kVarchar,
                     .length = kMaskedLength,
                     .declared = fmt::format("character varying({})", kMaskedLength)},
                    false,
                    "",
                    columns[i].number};
    }
    for (const TableRule* rule : {rules_.top, rules_.own}) {
      if (rule != nullptr) Rename(*rule, columns);
    }

    std::set<std::string> names;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!kept_[i]) continue;
      if (!names.insert(columns[i].name).second)
        Refuse(chief(), "leaves two columns named", columns[i].name);
      plan_.schema.columns.push_back(std::move(columns[i]));
      plan_.sources.push_back({i, masks_[i]});
    }
    if (names.empty() && !columns.empty())
      Refuse(chief(), "leaves no column, not even", columns[0].name);
  }

  void Rename(const TableRule& rule, std::vector<Column>& columns) const {
    for (const auto& [name, new_name] : rule.new_column_names) {
      Require(rule, name);
      if (const std::optional<std::size_t> i = finder_.Find(name)) columns[*i].name = new_name;
    }
  }

  void ChooseKey(const TableRule& rule) {
    std::vector<std::size_t>& key = plan_.schema.key;
    key.clear();
    for (const std::string& name : rule.key) {
      const std::optional<std::size_t> column = finder_.Find(name);
      if (!column) Refuse(rule, "names a column that it lacks,", name);
      const std::optional<std::size_t> place = PlaceOf(*column);
      if (!place) Refuse(rule, "drops a column of its own key,", name);
      if (std::ranges::count(key, *place) > 0) Refuse(rule, "repeats in its key the column", name);
      key.push_back(*place);
    }
  }

  void Require(const TableRule& rule, const std::string& name) const {
    if (!finder_.Knows(name)) Refuse(rule, "names a column that it lacks,", name);
  }

  [[nodiscard]] std::optional<std::size_t> PlaceOf(std::size_t column) const {
    const auto found = std::ranges::find(plan_.sources, column, &ColumnPlan::Source::column);
    if (found == plan_.sources.end()) return std::nullopt;
    return found - plan_.sources.begin();
  }

  // The one to name where the rules go wrong together.
  [[nodiscard]] const TableRule& chief() const {
    static const TableRule none;
    if (rules_.own != nullptr || rules_.top != nullptr)
      return *(rules_.own != nullptr ? rules_.own : rules_.top);
    return rules_.hiding.empty() ? none : *rules_.hiding.back();
  }

  [[noreturn]] void Refuse(const TableRule& rule, std::string_view fault,
                           const std::string& column) const {
    throw Error(kRuleMismatch, "for {}, the rule {} {} {}", table_.name.ToString(),
                rule.match.text(), fault, Quote(column, '"'));
  }

  const TableRules& rules_;
  const TableSchema& table_;
  const ColumnFinder finder_;
  std::vector<bool> kept_;
  std::vector<std::optional<TableRule::Mask>> masks_;
  ColumnPlan plan_;
};

}  // namespace

ColumnPlan PlanColumns(const TableRules& rules, const TableSchema& table,
                       const NameHistory* history) {
  return ColumnPlanner(rules, table, history).Plan();
}

}  // namespace vastcdc
