#pragma once

#include "common/base/error.h"

namespace vastcdc::snapshot {

inline constexpr Cause kRequestMatchesNothing{
    "RequestMatchesNothing", Recovery::kNeedsPerson,
    "Correct request.tables, which can only narrow tables.include, or remove the request."};
inline constexpr Cause kTableRepublished{
    "TableRepublished", Recovery::kNeedsPerson,
    "A resync sends what its topic lacks. Nothing needs to be done."};
inline constexpr Cause kTopicLost{
    "TopicLost", Recovery::kNeedsPerson,
    "A resync fills it again. Consumers may have to be reset to its new offsets."};

}  // namespace vastcdc::snapshot
