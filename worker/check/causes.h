#pragma once

#include "common/base/error.h"

// What `check` warns of, though a pipeline runs with it.
namespace vastcdc::check {

inline constexpr Cause kTableWithoutKey{
    "TableWithoutKey", Recovery::kNeedsPerson,
    "Add a primary key, or name the columns that identify a row in a rule's key."};

inline constexpr Cause kSubscriptionEmpty{
    "SubscriptionEmpty", Recovery::kNeedsPerson,
    "Correct its tables.include, unless its tables are yet to be created."};
inline constexpr Cause kSchemasWillChange{
    "SchemasWillChange", Recovery::kNeedsPerson,
    "Set the compatibility of the value subjects to NONE for the handover."};

}  // namespace vastcdc::check
