#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "common/db/postgres/client/connect_request.h"

// The client's side of TLS, with the meaning that libpq gives to each sslmode.
namespace vastcdc::db {

struct TlsDeleter {
  void operator()(SSL* session) const;
  void operator()(SSL_CTX* context) const;
};
using TlsSession = std::unique_ptr<SSL, TlsDeleter>;

class TlsClient {
 public:
  // Throws TlsFailed if the request's certificates and key are unusable.
  explicit TlsClient(const ConnectRequest& request);

  // A session that is yet to shake hands. It does not own `fd`, and never raises SIGPIPE.
  [[nodiscard]] TlsSession NewSession(int fd) const;
  // To be called after the handshake, which has checked the chain, and before anything is sent.
  void CheckName(const SSL& session) const;

 private:
  std::unique_ptr<SSL_CTX, TlsDeleter> context_;
  std::string host_;
  bool check_name_;
};

[[nodiscard]] bool CertificateNames(X509& certificate, const std::string& host);

// Empties this thread's OpenSSL error queue, and describes its first entry.
[[nodiscard]] std::string TakeTlsError();

}  // namespace vastcdc::db
