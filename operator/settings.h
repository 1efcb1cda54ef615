#pragma once

#include <string>
#include <vector>

namespace vastcdc::op {

// The command line, which the chart writes.
struct Settings {
  std::string own_namespace;
  std::vector<std::string> namespaces;  // Those that are served. One empty name means all.
  std::string role_binding;             // Gives the operator its rights in each other namespace.
  std::string cluster_name;

  std::string worker_image;
  std::string worker_pull_policy = "IfNotPresent";
  std::vector<std::string> worker_pull_secrets;
  std::string worker_resources = "{}";  // JSON, for a pipeline that names none.
};

}  // namespace vastcdc::op
