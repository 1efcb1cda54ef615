#include "common/http/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "common/base/pem.h"

namespace vastcdc::http {
namespace {

std::vector<std::shared_ptr<X509>> ParseCertificates(const std::string& pem, const char* what,
                                                     const Cause& misconfigured) {
  std::vector<std::shared_ptr<X509>> certificates = ParsePemCertificates(pem);
  if (certificates.empty()) throw Error(misconfigured, "the {} is not in PEM form", what);
  return certificates;
}

}  // namespace

TlsCredentials::TlsCredentials(const TlsOptions& options, const Cause& misconfigured)
    : authorities_(X509_STORE_new(), X509_STORE_free) {
  if (options.ca_pem.empty()) {
    X509_STORE_set_default_paths(authorities_.get());
  } else {
    for (const auto& authority :
         ParseCertificates(options.ca_pem, "CA certificate", misconfigured)) {
      X509_STORE_add_cert(authorities_.get(), authority.get());
    }
  }
  // A private CA is often an intermediate, given without its root.
  X509_STORE_set_flags(authorities_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  if (options.client_cert_pem.empty()) return;

  chain_ = ParseCertificates(options.client_cert_pem, "client certificate", misconfigured);
  key_ = ParsePemKey(options.client_key_pem);
  if (!key_ || X509_check_private_key(chain_.front().get(), key_.get()) != 1) {
    ERR_clear_error();
    throw Error(misconfigured, "the client key is encrypted, damaged, or not the certificate's");
  }
}

void TlsCredentials::InstallIn(SSL_CTX* context) const {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set1_cert_store(context, authorities_.get());
  if (chain_.empty()) return;
  SSL_CTX_use_certificate(context, chain_.front().get());
  SSL_CTX_use_PrivateKey(context, key_.get());
  for (std::size_t i = 1; i < chain_.size(); ++i) SSL_CTX_add1_chain_cert(context, chain_[i].get());
}

}  // namespace vastcdc::http
