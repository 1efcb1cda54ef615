#include "tests/unit/db/connection_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "common/base/bytes.h"
#include "tests/unit/support/capture.h"

namespace vastcdc::db {
namespace {

using namespace std::string_literals;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<BIO> ReaderOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.c_str(), -1), BIO_free_all};
}

Owned<X509> ParseCertificate(const std::string& pem) {
  return {PEM_read_bio_X509(ReaderOf(pem).get(), nullptr, nullptr, nullptr), X509_free};
}

std::string Drain(BIO* memory) {
  std::string text(BIO_ctrl_pending(memory), '\0');
  BIO_read(memory, text.data(), static_cast<int>(text.size()));
  return text;
}

// The first message of that type in a recorded login.
std::string Recorded(const std::string& connection, char type) {
  static const std::vector<CaptureLine> capture = ReadCapture("login");
  for (const CaptureLine& line : capture) {
    if (line.connection == connection && line.type == type) return line.body;
  }
  return "";
}

}  // namespace

std::string WireMessage(char type, std::string_view body) {
  std::string message(1, type);
  AppendInteger(message, static_cast<std::uint32_t>(body.size() + 4));
  return message.append(body);
}

std::string ErrorBody(std::string_view severity, std::string_view sqlstate, std::string_view text) {
  return fmt::format("S{1}{0}C{2}{0}M{3}{0}Dprivate{0}{0}", '\0', severity, sqlstate, text);
}

Identity Identity::Make(const std::string& common_name, const std::string& alternative_names) {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const Owned<X509> owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1,
                             0);
  X509_set_issuer_name(certificate, name);
  X509_set_pubkey(certificate, key.get());
  if (!alternative_names.empty()) {
    const Owned<X509_EXTENSION> names(
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_names.c_str()),
        X509_EXTENSION_free);
    X509_add_ext(certificate, names.get(), -1);
  }
  X509_sign(certificate, key.get(), EVP_sha256());

  const Owned<BIO> memory(BIO_new(BIO_s_mem()), BIO_free_all);
  Identity identity;
  PEM_write_bio_X509(memory.get(), certificate);
  identity.certificate = Drain(memory.get());
  PEM_write_bio_PrivateKey(memory.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  identity.key = Drain(memory.get());
  return identity;
}

Peer::~Peer() { SSL_free(tls_); }

void Peer::StartTls(const Identity& identity, const std::string& client_ca) {
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(ReaderOf(identity.key).get(), nullptr, nullptr, nullptr),
      EVP_PKEY_free);
  SSL_CTX_use_certificate(context.get(), ParseCertificate(identity.certificate).get());
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  if (!client_ca.empty()) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), ParseCertificate(client_ca).get());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
  tls_ = SSL_new(context.get());
  SSL_set_fd(tls_, fd_);
  SSL_set_accept_state(tls_);
}

void Peer::Write(std::string_view bytes) {
  const auto size = static_cast<int>(bytes.size());
  tls() ? SSL_write(tls_, bytes.data(), size) : send(fd_, bytes.data(), bytes.size(), 0);
}

std::string Peer::Read(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t have = 0; have < size;) {
    const ssize_t count = tls() ? SSL_read(tls_, &bytes[have], static_cast<int>(size - have))
                                : read(fd_, &bytes[have], size - have);
    if (count <= 0) return "";
    have += count;
  }
  return bytes;
}

std::string Peer::ReceivePacket() {
  const std::string length = Read(4);
  return length.empty() ? "" : Read(ByteReader(length, "a length").Read<std::uint32_t>() - 4);
}

std::string Peer::Receive() {
  const std::string type = Read(1);
  return type.empty() ? "" : type + ReceivePacket();
}

ScriptedServer::ScriptedServer(Script script)
    : script_(std::move(script)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int on = 1;
  if (setsockopt(listener_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
      bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 8) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw Error(kInternalError, "cannot listen on loopback");
  }
  // The client remembers which logins need the relay, and a port may come up twice. Only md5's
  // recorded answer depends on the name.
  static int count = 0;
  request_ = {.host = "127.0.0.1",
              .port = ntohs(address.sin_port),
              .database = "shop",
              .user = script_.method == "md5" ? "demo_md5" : fmt::format("user{}", ++count),
              .password = "Example@123"};

  thread_ = std::thread([this] {
    // For this thread alone, so that a SIGPIPE in the client still ends the test.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    while (const UniqueFd client{accept(listener_.get(), nullptr, nullptr)}) {
      Peer peer(client.get());
      Serve(peer);
      // Closing with bytes unread would reset the connection, and could discard our last words.
      shutdown(client.get(), SHUT_WR);
      for (char rest[4096]; read(client.get(), rest, sizeof(rest)) > 0;) {
      }
    }
  });
}

const std::vector<ScriptedServer::Visit>& ScriptedServer::Finish() {
  shutdown(listener_.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
  return visits_;
}

void ScriptedServer::Serve(Peer& peer) {
  std::string packet = peer.ReceivePacket();
  if (packet == "\x04\xd2\x16\x2f") {
    const bool offered = !script_.identity.key.empty();
    peer.Write(offered ? "S" : "N");
    if (offered) peer.StartTls(script_.identity, script_.client_ca);
    packet = peer.ReceivePacket();
  }
  if (packet.empty()) return;

  Visit& visit = visits_.emplace_back(Visit{.tls = peer.tls()});
  ByteReader reader(packet, "the start-up packet");
  const bool protocol_351 = reader.Read<std::uint32_t>() == 0x30033;
  while (reader.remaining() > 1) {
    const std::string name(reader.TakeString());
    visit.parameters[name] = reader.TakeString();
  }
  if (!script_.allows(peer.tls())) {
    peer.Send('E', ErrorBody("FATAL", "28000", "no pg_hba.conf entry for host"));
  } else if (script_.method == "silent") {
    script_.session(peer);
  } else if (CheckPassword(peer, protocol_351)) {
    peer.Write(WireMessage('R', "\0\0\0\0"s) + WireMessage('Z', "I"));
    script_.session(peer);
  }
}

bool ScriptedServer::CheckPassword(Peer& peer, bool protocol_351) {
  std::string login = script_.method + (protocol_351 ? ", protocol 3.51" : ", protocol 3.0");
  if (login == "md5, protocol 3.0") login = "md5";
  if (script_.method == "mixed") login = "pg_hba says md5, password stored as sha256";
  peer.Send('R', Recorded(login, 'R'));

  const std::string answer = peer.Receive();
  visits_.back().answered = answer.starts_with('p');
  if (answer == 'p' + Recorded(login, 'p')) return true;
  peer.Send('E', ErrorBody("FATAL", "28P01", "Invalid username/password,login denied."));
  return false;
}

}  // namespace vastcdc::db
