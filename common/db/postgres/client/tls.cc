#include "common/db/postgres/client/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <vector>

#include "common/base/pem.h"
#include "common/db/causes.h"
#include "common/db/postgres/client/network.h"

namespace vastcdc::db {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::shared_ptr<X509>;

std::vector<Certificate> ParseCertificates(const std::string& pem, std::string_view field) {
  std::vector<Certificate> certificates = ParsePemCertificates(pem);
  if (certificates.empty()) throw Error(kTlsFailed, "{} is not a list of PEM certificates", field);
  return certificates;
}

void UseClientCertificate(SSL_CTX* context, const ConnectRequest& request) {
  const std::vector<Certificate> chain = ParseCertificates(request.tls_cert, "source.tls.cert");
  const std::shared_ptr<EVP_PKEY> key = ParsePemKey(request.tls_key);
  if (!key) throw Error(kTlsFailed, "source.tls.key is not a PEM private key without a passphrase");
  bool usable = SSL_CTX_use_cert_and_key(context, chain[0].get(), key.get(), nullptr, 1) == 1;
  for (std::size_t i = 1; usable && i < chain.size(); ++i) {
    usable = SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1;
  }
  if (!usable) throw Error(kTlsFailed, "cannot use source.tls.cert and key: {}", TakeTlsError());
}

int SendWithoutSignal(BIO* bio, const char* bytes, int size) {
  const auto fd = static_cast<int>(BIO_get_fd(bio, nullptr));
  const auto sent = static_cast<int>(send(fd, bytes, size, MSG_NOSIGNAL));
  BIO_clear_retry_flags(bio);
  if (BIO_sock_should_retry(sent) != 0) BIO_set_retry_write(bio);
  return sent;
}

int PassReadOn(BIO* bio, char* bytes, int size) {
  const int received = BIO_read(BIO_next(bio), bytes, size);
  BIO_clear_retry_flags(bio);
  BIO_copy_next_retry(bio);
  return received;
}

long PassControlOn(BIO* bio, int command, long number, void* pointer) {
  return BIO_next(bio) == nullptr ? 0 : BIO_ctrl(BIO_next(bio), command, number, pointer);
}

// Goes in front of OpenSSL's socket, whose write() kills the process when the peer has gone.
const BIO_METHOD* QuietSocket() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_FILTER, "quiet socket");
    BIO_meth_set_ctrl(made, PassControlOn);
    BIO_meth_set_read(made, PassReadOn);
    BIO_meth_set_write(made, SendWithoutSignal);
    return made;
  }();
  return method;
}

bool ListsAnAddress(const X509& certificate) {
  auto* names = static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr));
  bool found = false;
  for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i) {
    found = found || sk_GENERAL_NAME_value(names, i)->type == GEN_IPADD;
  }
  GENERAL_NAMES_free(names);
  return found;
}

}  // namespace

void TlsDeleter::operator()(SSL* session) const { SSL_free(session); }
void TlsDeleter::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

TlsClient::TlsClient(const ConnectRequest& request)
    : context_(SSL_CTX_new(TLS_client_method())),
      host_(request.host),
      check_name_(request.tls_mode == "verify-full") {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw Error(kInternalError, "cannot set up TLS: {}", TakeTlsError());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // The protocol has lengths of its own, so a cut is noticed without TLS's closing message.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  // A walsender makes a record of each message; this reads many with one system call.
  SSL_CTX_set_read_ahead(context, 1);

  // As in libpq, a CA is used in every mode if there is one.
  if (!request.tls_ca.empty()) {
    for (const Certificate& authority : ParseCertificates(request.tls_ca, "source.tls.ca")) {
      X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  } else if (request.tls_mode.starts_with("verify-")) {
    throw Error(kTlsFailed, "mode {} needs source.tls.ca", request.tls_mode);
  }
  if (!request.tls_cert.empty() || !request.tls_key.empty()) UseClientCertificate(context, request);
}

TlsSession TlsClient::NewSession(int fd) const {
  TlsSession session(SSL_new(context_.get()));
  Bio quiet(BIO_new(QuietSocket()), BIO_free);
  Bio plain(BIO_new_socket(fd, BIO_NOCLOSE), BIO_free);
  if (!session || !quiet || !plain) {
    throw Error(kInternalError, "cannot set up TLS: {}", TakeTlsError());
  }
  BIO* socket = BIO_push(quiet.release(), plain.release());
  SSL_set_bio(session.get(), socket, socket);
  if (!IsIpAddress(host_)) SSL_set_tlsext_host_name(session.get(), host_.c_str());
  SSL_set_connect_state(session.get());
  return session;
}

void TlsClient::CheckName(const SSL& session) const {
  if (!check_name_) return;
  X509* certificate = SSL_get0_peer_certificate(&session);
  if (certificate == nullptr || !CertificateNames(*certificate, host_)) {
    throw Error(kTlsFailed, "the server's certificate does not match host name \"{}\"", host_);
  }
}

bool CertificateNames(X509& certificate, const std::string& host) {
  unsigned flags = X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS;
  if (IsIpAddress(host)) {
    if (X509_check_ip_asc(&certificate, host.c_str(), 0) == 1) return true;
    // libpq also takes an address written as a DNS name, or as the common name if none is listed.
    flags = X509_CHECK_FLAG_NO_WILDCARDS |
            (ListsAnAddress(certificate) ? X509_CHECK_FLAG_NEVER_CHECK_SUBJECT
                                         : X509_CHECK_FLAG_ALWAYS_CHECK_SUBJECT);
  }
  return X509_check_host(&certificate, host.data(), host.size(), flags, nullptr) == 1;
}

std::string TakeTlsError() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown TLS error" : reason;
}

}  // namespace vastcdc::db
