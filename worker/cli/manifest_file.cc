#include "worker/cli/manifest_file.h"

#include <filesystem>

#include "common/base/base64.h"
#include "common/spec/causes.h"
#include "common/spec/manifest.h"
#include "common/spec/objects.h"
#include "common/state/worker_report.h"

namespace vastcdc::cli {
namespace {

// The Secrets of one file, by the rules of the API server. No error quotes a value.
class FileSecrets {
 public:
  FileSecrets(std::vector<YamlDocument> objects, std::string file, std::string kube_namespace,
              std::string folder)
      : objects_(std::move(objects)),
        file_(std::move(file)),
        namespace_(std::move(kube_namespace)),
        folder_(std::move(folder)) {}

  std::string operator()(const SecretRef& ref) const {
    const bool in_file = ref.kind == SecretRef::Kind::kSecretKey && !IsInFolder(ref);
    const YamlDocument* secret = in_file ? Find(ref.name) : nullptr;
    return secret != nullptr ? ValueOf(*secret, ref) : LocalSecrets(folder_)(ref);
  }

 private:
  // A file that cannot be looked at counts, so that its error is seen.
  [[nodiscard]] bool IsInFolder(const SecretRef& ref) const {
    std::error_code error;
    return !folder_.empty() &&
           (exists(std::filesystem::path(folder_) / ref.name / ref.key, error) || error);
  }

  // Of two with one name, kubectl leaves the later.
  [[nodiscard]] const YamlDocument* Find(const std::string& name) const {
    const YamlDocument* found = nullptr;
    for (const YamlDocument& object : objects_) {
      if (TextAtPointer(object.value, "/kind") == "Secret" &&
          TextAtPointer(object.value, "/metadata/name") == name &&
          (found == nullptr || IsInNamespace(object))) {
        found = &object;
      }
    }
    return found;
  }

  [[nodiscard]] bool IsInNamespace(const YamlDocument& secret) const {
    const std::string named = TextAtPointer(secret.value, "/metadata/namespace");
    return named.empty() || named == namespace_;
  }

  [[nodiscard]] std::string ValueOf(const YamlDocument& secret, const SecretRef& ref) const {
    const auto refusal = [&](const std::string& path, std::string_view problem) {
      return Error(kSecretUnreadable, "{}: {}:{}: the Secret {} {}", ref.field, file_,
                   secret.LineOf(path), ref.name, problem);
    };
    if (!IsInNamespace(secret)) {
      throw refusal("metadata.namespace", "is not in the pipeline's namespace, " + namespace_);
    }
    for (const std::string part : {"stringData", "data"}) {
      if (!secret.value.contains(part) || !secret.value[part].contains(ref.key)) continue;
      const nlohmann::json& value = secret.value[part][ref.key];
      const std::string path = fmt::format("{}.{}", part, ref.key);
      if (!value.is_string()) throw refusal(path, fmt::format("needs its {} in quotes", path));
      if (part == "stringData") return value;
      if (auto bytes = FromBase64(value.get<std::string>())) return *bytes;
      throw refusal(path, fmt::format("has no base64 in {}; plain text goes in stringData", path));
    }
    throw refusal("", fmt::format("has no key {} in data or stringData", ref.key));
  }

  std::vector<YamlDocument> objects_;
  std::string file_;
  std::string namespace_;
  std::string folder_;
};

}  // namespace

ManifestFile LoadManifest(const std::string& path, const std::string& secrets_dir,
                          const std::string& cluster_name) {
  const std::string text = ReadManifestFile(path);
  ManifestFile loaded{.pipeline = ParseManifest(text, path, cluster_name)};
  std::vector<YamlDocument> objects = ParseObjects(text, path);
  const nlohmann::json& resource = PipelineAmong(objects, path).value;
  if (resource.contains("status")) loaded.saved_status = resource["status"].dump();
  // The operator writes its manifests in just this form, and so arrives at the same revision.
  loaded.revision = ManifestRevision(resource.dump());
  loaded.secrets =
      FileSecrets(std::move(objects), path, loaded.pipeline.kube_namespace, secrets_dir);
  return loaded;
}

}  // namespace vastcdc::cli
