#include "common/db/postgres/client/login.h"

#include <openssl/evp.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "tests/fuzz/targets.h"

// Replaces OpenSSL's, which would spend up to a second on the iterations that an input asks for.
extern "C" int PKCS5_PBKDF2_HMAC_SHA1(const char* pass, int passlen, const unsigned char* salt,
                                      int saltlen, int /*iter*/, int keylen, unsigned char* out) {
  return PKCS5_PBKDF2_HMAC(pass, passlen, salt, saltlen, 1, EVP_sha1(), keylen, out);
}

namespace vastcdc::fuzz {

// The size of the pieces in which the rest arrives, then what the server sends.
void LoginMessages(std::string_view input) {
  const db::ConnectRequest request{.user = "cdc", .password = "Example@123"};
  db::Login login(request);
  ByteReader reader(input, "the input");
  const std::size_t piece = reader.Read<std::uint8_t>() + 1U;
  std::string sent;
  while (reader.remaining() > 0 && !login.done()) {
    sent += login.Feed(reader.Take(std::min(piece, reader.remaining())));
    Require(sent.find(request.password) == std::string::npos, "the password is never sent");
    Require(sent.size() <= 70, "one challenge at most is answered");
  }
  Require(!login.done() || login.rest().starts_with('R'), "AuthenticationOk is passed on");
}

}  // namespace vastcdc::fuzz
