#pragma once

#include <functional>
#include <optional>
#include <string>

namespace vastcdc {

// Where a secret is kept; never the secret itself.
struct SecretRef {
  enum class Kind { kSecretKey, kEnv, kFile };

  Kind kind = Kind::kSecretKey;
  std::string name;   // Of the Secret, variable or file.
  std::string key;    // For kSecretKey.
  std::string field;  // Where the manifest names it, such as "spec.source.password".
  bool binary = false;
};

// Gives a secret's present value, or throws SecretUnreadable.
using SecretReader = std::function<std::string(const SecretRef&)>;

// Reads this process's environment and files. A Secret's key is the file `folder`/NAME/KEY.
[[nodiscard]] SecretReader LocalSecrets(std::string folder);

// Empty if there is no `ref`. The line end that editors and `echo` add is removed from text.
[[nodiscard]] std::string ReadSecret(const SecretReader& reader,
                                     const std::optional<SecretRef>& ref);

}  // namespace vastcdc
