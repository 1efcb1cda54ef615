#include "worker/handover/differences.h"

#include <algorithm>

#include "common/base/text.h"
#include "worker/handover/causes.h"

namespace vastcdc::handover {
namespace {

std::string TextOf(const ShownType& type) {
  if (type.code) return fmt::format("{} (sqlType {})", type.name, *type.code);
  return type.name.empty() ? "left out" : type.name;
}

std::string KeyText(const ShownTable& table) {
  return table.plan.schema->key.empty() ? "none" : "(" + Join(table.KeyNames(), ", ") + ")";
}

class PairComparison {
 public:
  PairComparison(const TablePair& pair, std::vector<Difference>& found)
      : pair_(pair),
        owner_(pair.subscription().empty() ? "" : " in the subscription " + pair.subscription()),
        table_(pair.name().ToString() + owner_),
        found_(found) {}

  void Run() {
    if (!pair_.next) {
      return Add(kHandoverRefused, table_,
                 "is not on the next source. Create it there, or correct nextSource.schemas");
    }
    if (!pair_.today) {
      return Add(kHandoverRefused, table_,
                 "is not streamed today, and would be from the next source. Add it to "
                 "tables.exclude");
    }
    if (pair_.today->follows_former_names) {
      return Add(
          kHandoverRefused, table_,
          "has a rule that goes by a former name, which the next source never had. Write today's "
          "names in tables.rules");
    }
    if (const std::optional<Error>& misfit = pair_.today->misfit) {
      // One that cannot start disturbs no other.
      return Add(pair_.has_consumers ? kHandoverRefused : kMinorDifference, table_,
                 fmt::format("cannot be compared until this is corrected: {}", misfit->detail()));
    }
    if (const std::optional<Error>& misfit = pair_.next->misfit) {
      return Add(kHandoverRefused, table_,
                 fmt::format("could not be sent from the next source: {}. Alter the table there, "
                             "or change the manifest so that it fits both",
                             misfit->detail()));
    }
    const ShownTable& today = *pair_.today;
    const ShownTable& next = *pair_.next;
    Expect(table_, "name", today.plan.schema->name.ToString(), next.plan.schema->name.ToString());
    Expect(table_, "topic", today.plan.topic, next.plan.topic);
    // A partition follows from the names, the key and the values alone.
    Expect(table_, "key, which decides the partition,", KeyText(today), KeyText(next));
    CompareFilters(today.filter.tests(), next.filter.tests());
    CompareColumns(today, next);
  }

 private:
  // A filter's column may be hidden, or have its type given, so that no message shows the change.
  void CompareFilters(const std::vector<RowFilter::Test>& today,
                      const std::vector<RowFilter::Test>& next) {
    if (today.size() != next.size()) {
      return Add(kHandoverRefused, table_,
                 "would have another row filter on the next source. Write the `match` of its rules "
                 "so that it fits the table's name on both");
    }
    for (std::size_t i = 0; i < today.size(); ++i) {
      if (today[i].keys == next[i].keys) continue;
      // As text, 9 comes after 10. Equal values mostly stay equal.
      const bool orders =
          today[i].op == Condition::Operator::kGt || today[i].op == Condition::Operator::kLt;
      Add(orders ? kHandoverRefused : kMinorDifference, table_,
          fmt::format("has a `where` that compares values as {} today, and would as {}, so other "
                      "rows may pass{}",
                      today[i].type.declared, next[i].type.declared,
                      orders ? ". Alter the column there" : ""));
    }
  }

  void CompareColumns(const ShownTable& today, const ShownTable& next) {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < today.columns().size(); ++i) {
      const Column& column = today.columns()[i];
      const std::string subject = SubjectOf(column);
      if (!pair_.columns[i]) {
        Add(kHandoverRefused, subject, "is not on the next source. Add it there, under that name");
        continue;
      }
      const std::size_t place = order.emplace_back(*pair_.columns[i]);
      Expect(subject, "name", column.name, next.columns()[place].name);
      Expect(subject, "type", TextOf(today.types[i]), TextOf(next.types[place]));
      const ShownType& type = today.types[i];
      if (const ShownType& next_type = next.types[place];
          type.IsSameType(next_type) && !type.sample.empty() && !next_type.sample.empty() &&
          type.sample != next_type.sample) {
        const bool is_key = std::ranges::count(today.plan.schema->key, i) > 0;
        Add(is_key ? kMessagesDiffer : kMinorDifference, subject,
            fmt::format("has values such as {} today, which would be {}", type.sample,
                        next_type.sample));
      }
      if (column.not_null && !next.columns()[place].not_null) {
        Add(kMinorDifference, subject, "can be null on the next source");
      }
    }
    for (std::size_t i = 0; i < next.columns().size(); ++i) {
      if (std::ranges::count(order, i) > 0) continue;
      Add(kHandoverRefused, SubjectOf(next.columns()[i]),
          "is only on the next source. Drop it there, or add it to today's table");
    }
    if (!std::ranges::is_sorted(order)) {
      Add(kMinorDifference, table_, "has its columns in another order on the next source");
    }
  }

  [[nodiscard]] std::string SubjectOf(const Column& column) const {
    return pair_.name().ToString() + "." + column.name + owner_;
  }

  void Expect(const std::string& subject, std::string_view part, const std::string& today,
              const std::string& next) {
    if (today == next) return;
    found_.push_back({subject,
                      {kMessagesDiffer, fmt::format("for {}, the {} is {} today, and would be {}",
                                                    subject, part, today, next)}});
  }

  void Add(const Cause& cause, const std::string& subject, std::string_view text) {
    found_.push_back({subject, {cause, fmt::format("{} {}", subject, text)}});
  }

  const TablePair& pair_;
  const std::string owner_;
  const std::string table_;
  std::vector<Difference>& found_;
};

}  // namespace

bool Difference::blocks() const { return problem.cause != kMinorDifference; }

std::vector<Difference> FindDifferences(const std::vector<TablePair>& pairs) {
  std::vector<Difference> found;
  for (const TablePair& pair : pairs) PairComparison(pair, found).Run();
  return found;
}

}  // namespace vastcdc::handover
