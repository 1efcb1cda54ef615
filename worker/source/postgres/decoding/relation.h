#pragma once

#include <memory>
#include <set>

#include "common/state/schema.h"
#include "worker/source/postgres/decoding/pgoutput.h"
#include "worker/source/postgres/decoding/table_catalog.h"

namespace vastcdc::postgres {

// The schemas that CheckByOwnSchema has found for the rows of one relation message.
struct RowSchemas {
  std::shared_ptr<const TableSchema> today;
  std::shared_ptr<const TableSchema> earlier;  // With the former key, if the key has changed.
  std::uint32_t key_changed_by = 0;
  bool has_dropped_key = false;  // The key of `today` is only a remembered one.
  std::uint64_t last_xid = 0;
  std::map<std::string, std::shared_ptr<const TableSchema>> by_misfit;
  const TableSchema* last = nullptr;  // One of the above. A relation with another has been renewed.
};

// A table as the stream last described it.
struct Relation {
  RelationMessage message;
  bool selected = false;
  // Made when a change needs it. Null again after each relation message.
  std::shared_ptr<const TableSchema> schema;
  // PostgreSQL sends their old rows as if whole, with NULL for what they did not log.
  std::set<db::Oid> key_only_partitions;
  RowSchemas row_schemas;

  [[nodiscard]] bool logs_whole_rows() const {
    return message.identity == 'f' && key_only_partitions.empty();
  }
};

// The first of `candidates` that agrees with the message, or else what the message itself names.
[[nodiscard]] std::vector<std::size_t> FindKey(
    const RelationMessage& message, const std::vector<std::vector<std::string>>& candidates);
[[nodiscard]] TableSchema MakeSchema(const RelationMessage& message, TableCatalog& catalog);

}  // namespace vastcdc::postgres
