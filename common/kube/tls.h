#pragma once

#include <openssl/types.h>

#include <memory>
#include <vector>

#include "common/kube/config.h"

namespace vastcdc::kube {

// A config's certificates and key, parsed once so that a bad one is reported at the start and by
// name, instead of as a failed handshake.
class TlsCredentials {
 public:
  explicit TlsCredentials(const Config& config);

  // Replaces whatever `context` trusted before.
  void InstallIn(SSL_CTX* context) const;

 private:
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<std::shared_ptr<X509>> chain_;  // The client's own certificate comes first.
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace vastcdc::kube
