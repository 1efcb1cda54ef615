#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/base/file.h"
#include "common/db/postgres/client/connect_request.h"

// A database server on loopback that replays a recorded login and then follows a script.
namespace vastcdc::db {

std::string WireMessage(char type, std::string_view body);
// It also has a DETAIL field, which says "private".
std::string ErrorBody(std::string_view severity, std::string_view sqlstate, std::string_view text);

// A self-signed certificate, which is thus its own CA, and its key, in PEM.
struct Identity {
  // `alternative_names` is such as "DNS:a,IP:::1", or empty.
  static Identity Make(const std::string& common_name, const std::string& alternative_names);

  std::string certificate;
  std::string key;
};

// The server's end of one connection. Calls block, and do nothing once the client has gone.
class Peer {
 public:
  explicit Peer(int fd) : fd_(fd) {}
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  void StartTls(const Identity& identity, const std::string& client_ca);
  void Write(std::string_view bytes);
  void Send(char type, std::string_view body) { Write(WireMessage(type, body)); }
  // The type and then the body, or the empty string at the end.
  std::string Receive();
  // The same for a message that has no type.
  std::string ReceivePacket();
  [[nodiscard]] bool tls() const { return tls_ != nullptr; }

 private:
  std::string Read(std::size_t size);

  int fd_;
  SSL* tls_ = nullptr;
};

class ScriptedServer {
 public:
  struct Script {
    std::string method = "sha256";  // Or md5 or sm3; `mixed` sends request 11, `silent` nothing.
    Identity identity;              // TLS is offered if there is one.
    std::string client_ca;          // A client certificate is demanded if there is one.
    std::function<bool(bool tls)> allows = [](bool) { return true; };  // As pg_hba.conf.
    std::function<void(Peer&)> session = [](Peer& peer) { peer.Receive(); };
  };
  // A connection that got as far as its start-up packet.
  struct Visit {
    bool tls = false;
    bool answered = false;
    std::map<std::string, std::string> parameters;
  };

  explicit ScriptedServer(Script script);
  ~ScriptedServer() { Finish(); }

  // With the right password.
  [[nodiscard]] const ConnectRequest& request() const { return request_; }
  // Stops listening, and waits for the last client to leave.
  const std::vector<Visit>& Finish();

 private:
  void Serve(Peer& peer);
  bool CheckPassword(Peer& peer, bool protocol_351);

  Script script_;
  ConnectRequest request_;
  UniqueFd listener_;
  std::vector<Visit> visits_;
  std::thread thread_;
};

}  // namespace vastcdc::db
