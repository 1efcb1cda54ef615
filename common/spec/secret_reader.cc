#include "common/spec/secret_reader.h"

#include <nlohmann/json.hpp>

namespace vastcdc {

std::optional<SecretRef> ReadSecretRef(const nlohmann::json& parent, const std::string& path,
                                       const char* name) {
  if (!parent.contains(name)) return std::nullopt;
  const nlohmann::json& ref = parent[name];
  const std::string field = path + "." + name;
  if (ref.contains("env")) return SecretRef{SecretRef::Kind::kEnv, ref["env"], "", field};
  if (ref.contains("file")) return SecretRef{SecretRef::Kind::kFile, ref["file"], "", field};
  const nlohmann::json& key = ref["secretKeyRef"];
  return SecretRef{SecretRef::Kind::kSecretKey, key["name"], key["key"], field};
}

}  // namespace vastcdc
