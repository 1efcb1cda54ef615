#pragma once

#include <set>

#include "common/state/schema.h"

// Tells which columns of two versions of a table are the same ones. No I/O.
namespace vastcdc::schema {

// A row's schema has only names, so a renamed column looks like one that was dropped and one that
// was added. This gives its columns the likeliest numbers, by those of an earlier version and of
// today's. Either may be null.
[[nodiscard]] TableSchema Numbered(TableSchema shown, const TableSchema* earlier,
                                   const TableSchema* today);

// Gives each column of `before` that is gone the number of a new one of its name in `after`, since
// to consumers it has only changed its values. Returns the numbers of those that were really
// dropped and added again.
std::set<std::int32_t> MatchByName(TableSchema& before, const TableSchema& after);

// Null if there is none.
[[nodiscard]] const Column* FindColumn(const TableSchema& table, std::int32_t number);

}  // namespace vastcdc::schema
