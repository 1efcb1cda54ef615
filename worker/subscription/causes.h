#pragma once

#include "common/base/error.h"

namespace vastcdc {

inline constexpr Cause kRuleMismatch{"RuleMismatch", Recovery::kNeedsPerson,
                                     "Correct tables.rules."};
inline constexpr Cause kRuleMissing{
    "RuleMissing", Recovery::kNeedsPerson,
    "Give the table a rule that fits it in tables.rules, or add it to tables.exclude."};
inline constexpr Cause kTopicShared{
    "TopicShared", Recovery::kNeedsPerson,
    "Give each subscription topics of its own, as {subscription} in kafka.topic does."};
inline constexpr Cause kRuleUnused{
    "RuleUnused", Recovery::kNeedsPerson,
    "Correct the rule's match, put it before the rules that overlap it, or remove it."};

}  // namespace vastcdc
