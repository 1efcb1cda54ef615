#pragma once

#include "common/state/definitions.h"
#include "common/state/repair.h"

// Tells from a table's storage at two moments what DDL has done to its rows. No I/O.
//
// Maintenance such as VACUUM FULL often looks like DDL that changes rows. A false alarm must cost
// no more than a comparison, so each scope is as narrow as the evidence allows. In particular, a
// rewrite gives each row the id of its transaction, and maintenance does not.
namespace vastcdc::postgres {

// What can happen to one table without a word in the stream.
struct Blindness {
  bool truncate = false;
  bool unlogged_table = false;      // SET UNLOGGED, a load, and SET LOGGED.
  bool unlogged_partition = false;  // The same.
  bool exchanged_table = false;     // EXCHANGE PARTITION swaps two files.
  bool exchanged_partition = false;
  bool other_name = false;  // It is written to while it has a name that is not captured.
};

// `today` has the table's columns, and may be null. The transactions before the horizon had ended
// by the first moment.
[[nodiscard]] Repair FindRepair(TableId table, const TableStorage& before, const TableStorage& now,
                                const TableSchema* today, const Blindness& blindness,
                                Horizon horizon);

}  // namespace vastcdc::postgres
