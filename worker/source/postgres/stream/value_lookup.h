#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/db/postgres/client/database.h"
#include "worker/model/change.h"

namespace vastcdc::postgres {

// Reads values that the stream left out from the table as it is now.
class ValueLookup {
 public:
  // It opens a session like `origin`, which must outlive it, when first used.
  explicit ValueLookup(const db::Database& origin) : origin_(origin) {}

  // The `columns` of the row that has the key of `row`, as the stream would send them. Nothing if
  // the row, one of the columns or the table is gone, or if the role may not read them.
  [[nodiscard]] std::optional<std::vector<std::optional<std::string>>> Read(
      const TableSchema& table, RowView row, std::span<const std::size_t> columns);

 private:
  const db::Database& origin_;
  std::optional<db::Database> database_;
};

}  // namespace vastcdc::postgres
