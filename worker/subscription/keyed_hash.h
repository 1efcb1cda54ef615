#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_mac_ctx_st;

namespace vastcdc {

// HMAC-SHA256 under one key, for one thread.
class KeyedHash {
 public:
  explicit KeyedHash(std::string_view key);

  // As 64 hex digits.
  void Append(std::string& out, std::string_view text);

 private:
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
};

}  // namespace vastcdc
