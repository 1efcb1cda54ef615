#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kNotStarted{"NotStarted", Recovery::kNeedsPerson,
                                   "Run the pipeline first, from this same manifest."};
inline constexpr Cause kTableUnreadable{"TableUnreadable", Recovery::kNeedsPerson,
                                        "To go on without the table, add it to tables.exclude."};
inline constexpr Cause kTableBusy{"TableBusy", Recovery::kRetry,
                                  "It is tried again once the change to the table is over."};

// The checks on a stream as a whole. A failure means that the stream cannot be trusted.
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
    "lost commits. Set request to a Resync with a new id to repair the topics, or to a Reset to "
    "leave them."};

}  // namespace vastcdc
