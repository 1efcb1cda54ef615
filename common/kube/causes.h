#pragma once

#include "common/base/error.h"

// Why a request to the Kubernetes API server can fail.
namespace vastcdc::kube {

inline constexpr Cause kBadKubeconfig{
    "BadKubeconfig", Recovery::kNeedsPerson,
    "Run in a pod with a service account, or set KUBECONFIG to a file that gives an https server, "
    "its CA, and a token or a client certificate."};
// The request may or may not have taken effect.
inline constexpr Cause kApiUnreachable{
    "ApiUnreachable", Recovery::kRetry,
    "If this lasts, check that the API server is up, that no network policy blocks it, and that "
    "its certificate comes from the configured CA."};
// The request may or may not have taken effect.
inline constexpr Cause kApiUnavailable{"ApiUnavailable", Recovery::kRetry,
                                       "If this lasts, check the health of the control plane."};
inline constexpr Cause kApiUnauthorized{
    "ApiUnauthorized", Recovery::kNeedsPerson,
    "Renew the token or client certificate, and check that the service account still exists."};
// Also seen for a moment after a role is bound, and while the API server starts.
inline constexpr Cause kApiForbidden{
    "ApiForbidden", Recovery::kNeedsPerson,
    "Grant that right to the account, or change the quota or policy that refused it."};
inline constexpr Cause kApiRejected{"ApiRejected", Recovery::kNeedsPerson,
                                    "Correct what the API server names."};
inline constexpr Cause kApiBadReply{
    "ApiBadReply", Recovery::kRetry,
    "If this lasts, check that the address is the API server's and that no proxy alters replies."};
inline constexpr Cause kKindNotServed{
    "KindNotServed", Recovery::kNeedsPerson,
    "Install the CustomResourceDefinition, and check the API server's address."};

// Races with other writers, which callers expect: they read again and decide anew.
inline constexpr Cause kNotFound{"ObjectNotFound", Recovery::kRetry, ""};
inline constexpr Cause kAlreadyExists{"ObjectExists", Recovery::kRetry, ""};
inline constexpr Cause kConflict{"ObjectChanged", Recovery::kRetry, ""};
inline constexpr Cause kNamespaceTerminating{"NamespaceTerminating", Recovery::kRetry, ""};
inline constexpr Cause kVersionExpired{"VersionExpired", Recovery::kRetry, ""};

}  // namespace vastcdc::kube
