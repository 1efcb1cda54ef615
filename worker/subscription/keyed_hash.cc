#include "worker/subscription/keyed_hash.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>

#include "common/base/error.h"
#include "common/base/text.h"

namespace vastcdc {
namespace {

EVP_MAC_CTX* NewHmacContext() {
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                         EVP_MAC_free);
  return mac ? EVP_MAC_CTX_new(mac.get()) : nullptr;
}

const unsigned char* BytesOf(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the callers pass its size.
  return reinterpret_cast<const unsigned char*>(text.data());
}

void RequireHmac(bool done) {
  if (!done) throw Error(kInternalError, "OpenSSL cannot compute HMAC-SHA256");
}

}  // namespace

KeyedHash::KeyedHash(std::string_view key) : context_(NewHmacContext(), EVP_MAC_CTX_free) {
  std::string digest = "SHA256";
  const std::array parameters{
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_end()};
  RequireHmac(context_ &&
              EVP_MAC_init(context_.get(), BytesOf(key), key.size(), parameters.data()) == 1);
}

void KeyedHash::Append(std::string& out, std::string_view text) {
  std::array<unsigned char, 32> digest{};
  std::size_t size = 0;
  // Without a key, it starts over under the one that it has.
  RequireHmac(EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
              EVP_MAC_update(context_.get(), BytesOf(text), text.size()) == 1 &&
              EVP_MAC_final(context_.get(), digest.data(), &size, digest.size()) == 1);
  AppendHex(out, {reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace vastcdc
