#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "common/db/postgres/admin/publication.h"
#include "common/spec/pipeline.h"

namespace vastcdc::db {

struct Catalog {
  Server server;
  std::vector<TableFacts> tables;
  std::optional<PublicationFacts> publication;
  std::vector<PublicationFacts> other_publications;
  std::set<Oid> young;  // Tables that are not to be touched yet: see NewTables.
};

// Whether it is the pipeline that chooses the tables. A publication that the role does not own is a
// DBA's, whatever the manifest allows.
[[nodiscard]] bool ChoosesTables(const SourceSpec& source, const Catalog& catalog);

// What one table needs, in this order.
struct TableStep {
  Oid oid = 0;
  TableName name;
  std::vector<TableName> set_full;  // The table or its partitions.
  std::vector<TableName> partitions;
  bool add = false;
  bool asked_for = false;  // If not, it is new, and its failure must stall nothing.
};

struct Refusal {
  std::string subject;  // "publication", or a pattern or a table.
  Problem problem;
  std::optional<TableStep> step;  // What a table will need once its problem is repaired.
};

struct PublicationPlan {
  std::vector<Refusal> refusals;
  std::vector<std::string> amendments;  // Statements for the publication, to be run first.
  std::vector<TableName> remove;
  std::vector<TableStep> capture;
  std::vector<std::string> warnings;  // Tables that are left out or need attention, and why.
};

// Decides which tables the publication should hold. `accepted` is the selection last put into
// effect, if any: what it did not cover has been asked for since, and must be captured or refused.
[[nodiscard]] PublicationPlan DraftPublication(const Pipeline& pipeline, const Catalog& catalog,
                                               const std::optional<TableSelection>& accepted);
// The same, but it throws the refusals: NoTableMatches, TableRefused, TopicCollision,
// PublicationConflict or PublicationMismatch.
[[nodiscard]] PublicationPlan PlanPublication(const Pipeline& pipeline, const Catalog& catalog,
                                              const std::optional<TableSelection>& accepted);

}  // namespace vastcdc::db
