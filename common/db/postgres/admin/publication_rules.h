#pragma once

#include <string>
#include <vector>

#include "common/db/postgres/admin/publication.h"

// The server's rules for what a publication demands of a table and sends of it. All is pure.
namespace vastcdc::db {

// Why the server would refuse UPDATE and DELETE on `table` if the publication sent them, as the end
// of a sentence that starts with the publication. Empty if it would not. With `full`, the table is
// taken to have REPLICA IDENTITY FULL. `checks_generated` is for PostgreSQL 18 and later.
[[nodiscard]] std::string WhyWritesFail(const PublicationFacts& publication,
                                        const TableFacts& table, const TableTree& tree, bool full,
                                        bool checks_generated);

// The columns that are missing from the changes which come under the name of `table`.
[[nodiscard]] std::vector<const ColumnFacts*> UnsentColumns(const PublicationFacts& publication,
                                                            const TableFacts& table);

}  // namespace vastcdc::db
