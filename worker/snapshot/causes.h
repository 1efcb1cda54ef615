#pragma once

#include "common/base/error.h"

namespace vastcdc::snapshot {

inline constexpr Cause kRequestMatchesNothing{
    "RequestMatchesNothing", Recovery::kNeedsPerson,
    "Correct request.tables, which can only narrow tables.include, or remove the request."};
inline constexpr Cause kTableRepublished{
    "TableRepublished", Recovery::kNeedsPerson,
    "It is copied again. To have the rows deleted that went meanwhile, request a Resync."};
inline constexpr Cause kHistoryIncomplete{
    "HistoryIncomplete", Recovery::kNeedsPerson,
    "A resync needs a topic's whole history. Set request to a Snapshot with a new id, which sends "
    "every row but no deletes, or to a Reset, which sends nothing."};

}  // namespace vastcdc::snapshot
