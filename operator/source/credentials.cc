#include "operator/source/credentials.h"

#include "common/base/base64.h"
#include "common/spec/causes.h"
#include "operator/resources/builders.h"

namespace vastcdc::op {
namespace {

std::optional<std::string> SecretValue(const Object& secret, const std::string& key) {
  if (!secret || kube::FieldAt(*secret, {"data", key}) == nullptr) return std::nullopt;
  return FromBase64(kube::TextAt(*secret, {"data", key}));
}

}  // namespace

Object Credentials::Fetch(const std::string& name) {
  if (!secrets_.contains(name)) {
    std::optional<Json> secret =
        client_.Get(kube::kSecret, {pipeline_.kube_namespace, name}, call_);
    secrets_[name] = secret ? std::make_shared<const Json>(std::move(*secret)) : nullptr;
  }
  return secrets_[name];
}

std::string Credentials::Read(const SecretRef& ref) {
  const Object secret = Fetch(ref.name);
  if (!secret) {
    throw Error(kSecretUnreadable, "{}: the namespace {} has no Secret {}", ref.field,
                pipeline_.kube_namespace, ref.name);
  }
  // It would be sent, as a password, to a host that the pipeline's author chooses.
  if (kube::TextAt(*secret, {"type"}) == "kubernetes.io/service-account-token") {
    throw Error(kSecretUnreadable, "{}: the Secret {} is a service account's token", ref.field,
                ref.name);
  }
  if (auto value = SecretValue(secret, ref.key)) return *value;
  throw Error(kSecretUnreadable, "{}: the Secret {} has no key {}", ref.field, ref.name, ref.key);
}

std::string Credentials::ReadOrUseCopy(const SecretRef& ref) {
  if (!SecretValue(Fetch(ref.name), ref.key)) {
    const ObjectKey key = KeyOfPipeline(pipeline_);
    const Object copy = Fetch(OwnedKey(OwnedResource::kCredentials, key).name);
    if (auto value = SecretValue(copy, ref.field)) return *value;
  }
  return Read(ref);
}

void Credentials::SaveCopy() {
  std::map<std::string, std::string> values;
  for (const SecretRef& ref : SecretRefs(pipeline_)) {
    if (ref.field.starts_with("spec.source.") || ref.field.starts_with("spec.nextSource.")) {
      values[ref.field] = Read(ref);
    }
  }
  if (values.empty()) return;
  const ObjectKey key = KeyOfPipeline(pipeline_);
  Json wanted = BuildCredentials(pipeline_, values);
  if (const Object copy = Fetch(OwnedKey(OwnedResource::kCredentials, key).name)) {
    RequireOwned(*copy, key);
    if (ValueAt(*copy, {"data"}) == wanted["data"]) return;
  }
  client_.Apply(kube::kSecret, std::move(wanted), kManager, call_);
}

void DiscardCredentials(kube::Client& client, const ObjectKey& pipeline, const kube::Call& call) {
  const ObjectKey key = OwnedKey(OwnedResource::kCredentials, pipeline);
  const std::optional<Json> copy = client.Get(kube::kSecret, key, call);
  if (!copy || PipelineOf(*copy) != pipeline) return;
  if (HasFinalizer(*copy)) {
    client.MergePatch(kube::kSecret, key, FinalizerPatch(*copy, false), call);
  }
  client.Delete(kube::kSecret, key, kube::UidOf(*copy), call);
}

}  // namespace vastcdc::op
