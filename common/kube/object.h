#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

// Kubernetes objects: what names them, and how to read them.
namespace vastcdc::kube {

using Json = nlohmann::json;

struct Kind {
  std::string_view api_version;
  std::string_view name;
  std::string_view plural;

  friend constexpr bool operator==(const Kind&, const Kind&) = default;
};

inline constexpr Kind kConfigMap{"v1", "ConfigMap", "configmaps"};
inline constexpr Kind kEvent{"v1", "Event", "events"};
inline constexpr Kind kPod{"v1", "Pod", "pods"};
inline constexpr Kind kSecret{"v1", "Secret", "secrets"};
inline constexpr Kind kServiceAccount{"v1", "ServiceAccount", "serviceaccounts"};
inline constexpr Kind kDeployment{"apps/v1", "Deployment", "deployments"};
inline constexpr Kind kCronJob{"batch/v1", "CronJob", "cronjobs"};
inline constexpr Kind kLease{"coordination.k8s.io/v1", "Lease", "leases"};
inline constexpr Kind kRole{"rbac.authorization.k8s.io/v1", "Role", "roles"};
inline constexpr Kind kRoleBinding{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"};
inline constexpr Kind kCdcPipeline{"vastcdc.io/v1", "CdcPipeline", "cdcpipelines"};

struct ObjectKey {
  std::string ns;  // Empty for kinds that have no namespace.
  std::string name;

  [[nodiscard]] std::string ToString() const { return ns.empty() ? name : ns + "/" + name; }
  friend auto operator<=>(const ObjectKey&, const ObjectKey&) = default;
};

// Which objects of a kind to list or watch. An empty field restricts nothing.
struct Scope {
  std::string ns;
  std::string label_selector;
};

// These never throw: where `path` leads nowhere or to another type, they give null, "" or nothing.
using FieldPath = std::initializer_list<std::string_view>;
[[nodiscard]] const Json* FieldAt(const Json& object, FieldPath path);
[[nodiscard]] std::string TextAt(const Json& object, FieldPath path);
[[nodiscard]] std::optional<std::int64_t> IntegerAt(const Json& object, FieldPath path);

[[nodiscard]] ObjectKey KeyOf(const Json& object);
[[nodiscard]] std::string UidOf(const Json& object);
// Opaque: compare it for equality only.
[[nodiscard]] std::string VersionOf(const Json& object);

}  // namespace vastcdc::kube
