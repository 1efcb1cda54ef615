#pragma once

#include <memory>
#include <set>

#include "worker/model/schema.h"
#include "worker/source/postgres/pgoutput.h"
#include "worker/source/postgres/table_catalog.h"

namespace vastcdc::postgres {

// A table as the stream last described it.
struct Relation {
  RelationMessage message;
  bool selected = false;
  // Made when a change needs it. Null again after each relation message.
  std::shared_ptr<const TableSchema> schema;
  // PostgreSQL sends their old rows as if whole, with NULL for what they did not log.
  std::set<db::Oid> key_only_partitions;

  [[nodiscard]] bool logs_whole_rows() const {
    return message.identity == 'f' && key_only_partitions.empty();
  }
};

[[nodiscard]] TableSchema MakeSchema(const RelationMessage& message, TableCatalog& catalog);

}  // namespace vastcdc::postgres
