#pragma once

#include "common/base/error.h"

// The checks on a stream as a whole. A failure means that the stream cannot be trusted.
namespace vastcdc {

inline constexpr Cause kUnpairedTransaction{"UnpairedTransaction", Recovery::kNeedsPerson,
                                            kBadMessage.remedy};
inline constexpr Cause kCommitMismatch{"CommitMismatch", Recovery::kNeedsPerson,
                                       kBadMessage.remedy};
inline constexpr Cause kCommitOutOfOrder{"CommitOutOfOrder", Recovery::kNeedsPerson,
                                         kBadMessage.remedy};
inline constexpr Cause kRowPastCommit{"RowPastCommit", Recovery::kNeedsPerson, kBadMessage.remedy};
inline constexpr Cause kUnknownRelation{"UnknownRelation", Recovery::kNeedsPerson,
                                        kBadMessage.remedy};
inline constexpr Cause kSourceRewound{
    "SourceRewound", Recovery::kNeedsPerson,
    "Kafka may hold changes that the source no longer has, as after a restore or a failover that "
    "lost commits. To accept the source as it is, set request to a Reset with a new id."};

}  // namespace vastcdc
