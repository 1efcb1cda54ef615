#pragma once

#include "common/base/error.h"

namespace vastcdc::kafka {

inline constexpr Cause kKdcUnreachable{
    "KdcUnreachable", Recovery::kRetry,
    "If this lasts, check the realm of kafka.sasl.kerberos.principal, and the kdc that "
    "kafka.sasl.kerberos.config names for it."};
inline constexpr Cause kKerberosFailed{"KerberosFailed", Recovery::kNeedsPerson,
                                       "The settings are under kafka.sasl.kerberos."};
inline constexpr Cause kTokenEndpointUnreachable{
    "TokenEndpointUnreachable", Recovery::kRetry,
    "If this lasts, check kafka.sasl.oauth.tokenUrl, and the logs of that server."};
inline constexpr Cause kTokenRequestFailed{"TokenRequestFailed", Recovery::kNeedsPerson,
                                           "The settings are under kafka.sasl.oauth."};

}  // namespace vastcdc::kafka
