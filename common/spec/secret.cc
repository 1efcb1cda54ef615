#include "common/spec/secret.h"

#include "common/base/file.h"
#include "common/spec/causes.h"
#include "common/spec/characters.h"

namespace vastcdc {
namespace {

constexpr std::size_t kMaxSecretBytes = 1 << 20;

std::string ReadLocal(const SecretRef& ref, const std::string& folder) {
  if (ref.kind == SecretRef::Kind::kEnv) {
    if (auto value = GetEnv(ref.name)) return *value;
    throw Error(kSecretUnreadable, "{}: the variable {} is not set", ref.field, ref.name);
  }
  std::string path = ref.name;
  if (ref.kind == SecretRef::Kind::kSecretKey) {
    if (folder.empty()) {
      throw Error(kSecretUnreadable,
                  "{0}: a secretKeyRef needs --secrets-dir DIR, with the file DIR/{1}/{2}, or the "
                  "Secret {1} in the manifest's file",
                  ref.field, ref.name, ref.key);
    }
    path = fmt::format("{}/{}/{}", folder, ref.name, ref.key);
  }
  if (auto content = ReadFile(path, kMaxSecretBytes, kSecretUnreadable)) return *content;
  throw Error(kSecretUnreadable, "{}: there is no file {}", ref.field, path);
}

}  // namespace

SecretReader LocalSecrets(std::string folder) {
  return [folder = std::move(folder)](const SecretRef& ref) { return ReadLocal(ref, folder); };
}

std::string ReadSecret(const SecretReader& reader, const std::optional<SecretRef>& ref) {
  if (!ref) return "";
  if (ref->binary) return reader(*ref);
  std::string value(WithoutByteOrderMark(reader(*ref)));
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  if (value.empty()) throw Error(kSecretUnreadable, "{}: the secret is empty", ref->field);
  if (value.find('\0') != std::string::npos) {
    throw Error(kSecretUnreadable,
                "{}: the secret holds a NUL byte. If it is UTF-16, save it as UTF-8", ref->field);
  }
  return value;
}

}  // namespace vastcdc
