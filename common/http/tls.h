#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <vector>

#include "common/base/error.h"

namespace vastcdc::http {

struct TlsOptions {
  std::string ca_pem;  // All that is trusted. If it is empty, the system's roots are.
  std::string client_cert_pem;
  std::string client_key_pem;
};

// The certificates and the key, parsed once so that a bad one is reported at the start and by
// name, instead of as a failed handshake.
class TlsCredentials {
 public:
  TlsCredentials(const TlsOptions& options, const Cause& misconfigured);

  // Replaces whatever `context` trusted before.
  void InstallIn(SSL_CTX* context) const;

 private:
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<std::shared_ptr<X509>> chain_;  // The client's own certificate comes first.
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace vastcdc::http
