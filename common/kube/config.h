#pragma once

#include <string>

// Where the API server is and how to log in to it. Every failure is BadKubeconfig.
namespace vastcdc::kube {

struct Config {
  std::string server;  // An https URL.
  std::string default_namespace = "default";
  std::string ca_pem;  // All that is trusted: the system's roots are not.
  std::string token;
  std::string token_file;  // Preferred to `token`, and read again as it rotates.
  std::string client_cert_pem;
  std::string client_key_pem;
};

// The first that exists of: `kubeconfig`, the one file that KUBECONFIG names, the pod's service
// account, and ~/.kube/config.
[[nodiscard]] Config LoadConfig(const std::string& kubeconfig = "");

// The current context of a kubeconfig, whose relative paths start at `folder`.
[[nodiscard]] Config ParseKubeconfig(const std::string& yaml, const std::string& folder);

// `folder` is where the service account is mounted.
[[nodiscard]] Config InClusterConfig(const std::string& host, const std::string& port,
                                     const std::string& folder);

// The token as it is now, or "" if the config has none.
[[nodiscard]] std::string ReadToken(const Config& config);

}  // namespace vastcdc::kube
