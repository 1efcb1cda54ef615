#pragma once

#include "common/state/repair.h"
#include "worker/source/mysql/decoding/table_spec.h"

// Two versions of one table.
namespace vastcdc::mysql {

// What has happened to the rows of a table whose columns have kept their numbers, where the types
// of their values do not show it.
[[nodiscard]] Repair EffectOnRows(const TableSpec& before, const TableSpec& after);
// Gives the columns of `spec` the numbers of those in `earlier` that they are likely to be.
void Renumber(TableSpec& spec, const TableSpec& earlier);

}  // namespace vastcdc::mysql
