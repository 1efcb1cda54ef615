#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "common/state/progress.h"

namespace vastcdc::tail {

// A table that the stored state knows, as one subscription gets it.
struct KnownTable {
  SchemaPtr schema;              // As in TablePlan.
  std::vector<TableName> names;  // In the messages and in the database, now and formerly.
};

struct TopicUse {
  const Pipeline* subscription = nullptr;
  bool dead_letters = false;
  bool certain = true;  // If not, only its records can tell that it is this pipeline's.
};

// Tells from their names which topics are a pipeline's. The stored state does not know those of
// tables that were renamed or dropped, so the manifest's templates are matched too.
class TopicMap {
 public:
  // The pipeline must outlive it.
  TopicMap(const Pipeline& pipeline, const SecretReader& secrets,
           const std::optional<Progress>& progress);

  [[nodiscard]] std::optional<TopicUse> UseOf(const std::string& topic) const;
  // Of the tables in the stored state.
  [[nodiscard]] std::vector<std::string> TopicsOfTables() const;
  // False if it is known to have only other tables.
  [[nodiscard]] bool MayHold(const std::string& topic, const TablePattern& pattern) const;
  // By the name in its messages. Null if it is not known.
  [[nodiscard]] const KnownTable* Find(const Pipeline& subscription, const TableName& table) const;

 private:
  struct Template {
    std::string pattern;  // With * for a part of a table's name. Empty for any topic.
    TopicUse use;
    bool names_table = false;
  };
  struct Claim {
    const Pipeline* subscription = nullptr;
    std::vector<TableName> names;
  };

  void AddTemplates(const Pipeline& subscription);
  void AddTables(const Pipeline& subscription, const SecretReader& secrets,
                 const Progress& progress);
  [[nodiscard]] const Template* FindTemplate(const std::string& topic) const;

  // By the length of their fixed text, the longest first.
  std::multimap<std::size_t, Template, std::greater<>> templates_;
  std::map<std::string, const Pipeline*> dead_letters_;
  std::set<std::string> without_rows_;
  std::map<std::string, Claim> claims_;
  std::map<std::pair<const Pipeline*, TableName>, KnownTable> tables_;
};

}  // namespace vastcdc::tail
