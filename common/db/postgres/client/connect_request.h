#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "common/base/clock.h"

namespace vastcdc::db {

// All that a connection needs. Nothing is taken from the environment or the home folder.
struct ConnectRequest {
  std::string host;  // A TCP host name or address.
  std::uint16_t port = 0;
  std::string database;
  std::string user;
  std::string password;

  std::string tls_mode = "prefer";  // One of libpq's sslmode values.
  // PEM text, or empty.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;

  bool replication = false;
  std::string client_encoding = "UTF8";
  // Applied at start-up, since a replication connection may accept no SET.
  // openGauss knows no escapes there, so a value for it must have no space: "ISO,MDY".
  std::map<std::string, std::string> settings;
  Duration timeout = 10s;  // For the whole of connecting and logging in.
};

}  // namespace vastcdc::db
