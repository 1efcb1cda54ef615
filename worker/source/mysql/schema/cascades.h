#pragma once

#include <map>
#include <set>
#include <vector>

#include "worker/model/change.h"
#include "worker/source/mysql/schema/catalog.h"

// Which streamed tables foreign keys can change. InnoDB logs none of those rows. No I/O.
namespace vastcdc::mysql {

// The tables from which a change can cascade to one of `tables`, as far as the catalog tells.
[[nodiscard]] std::set<TableName> AncestorsOf(const Catalog& catalog,
                                              const std::set<TableName>& tables);
// Those of the streamed tables.
[[nodiscard]] std::set<TableName> AncestorsOf(const Catalog& catalog);

// What can follow from a change to one table's rows.
struct CascadePlan {
  using Repairs = std::map<TableId, Repair>;

  struct OnUpdate {
    std::vector<std::size_t> columns;  // Their places in a row. Empty if those are not known.
    Repairs repairs;

    [[nodiscard]] bool AppliesTo(const Change& update) const;
  };

  Repairs on_delete;
  std::vector<OnUpdate> on_update;
};

void MergeRepairs(CascadePlan::Repairs& into, const CascadePlan::Repairs& more);

// The foreign keys of one version of a catalog.
class Cascades {
 public:
  Cascades() = default;
  explicit Cascades(const Catalog& catalog);

  [[nodiscard]] const std::set<TableName>& ancestors() const { return ancestors_; }
  // `spec` is the parent's, or null if that is not known.
  [[nodiscard]] CascadePlan PlanFor(const TableName& parent, const TableSpec* spec) const;
  // For all that the child's foreign keys can have done.
  [[nodiscard]] CascadePlan::Repairs RepairsThrough(const TableName& child) const;

 private:
  struct Link {
    TableName name;  // This and the next: the child's.
    std::shared_ptr<const CatalogTable> table;
    const ForeignKey* key;
  };
  // A link, and whether the parent's row is deleted rather than updated.
  using Step = std::pair<const Link*, bool>;

  [[nodiscard]] CascadePlan::Repairs Follow(std::vector<Step> steps) const;

  std::set<TableName> ancestors_;
  std::multimap<TableName, Link> links_;  // By parent.
};

}  // namespace vastcdc::mysql
