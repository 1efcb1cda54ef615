#pragma once

#include <map>
#include <string>

#include "common/kube/client.h"
#include "common/spec/pipeline.h"
#include "operator/resources/owned_resource.h"

namespace vastcdc::op {

// A pipeline's secrets, for one job. They come from its own namespace and from nowhere else.
class Credentials {
 public:
  // `client` and `pipeline` must outlive it.
  Credentials(kube::Client& client, const Pipeline& pipeline, kube::Call call)
      : client_(client), pipeline_(pipeline), call_(std::move(call)) {}

  // Throws SecretUnreadable.
  [[nodiscard]] std::string Read(const SecretRef& ref);
  // Turns to the copy when the Secret has gone, as it often does together with the pipeline.
  [[nodiscard]] std::string ReadOrUseCopy(const SecretRef& ref);
  // Call it once the database has accepted the secrets. It writes only if they have changed.
  void SaveCopy();

 private:
  // Null if there is none.
  Object Fetch(const std::string& name);

  kube::Client& client_;
  const Pipeline& pipeline_;
  kube::Call call_;
  std::map<std::string, Object> secrets_;
};

void DiscardCredentials(kube::Client& client, const ObjectKey& pipeline, const kube::Call& call);

}  // namespace vastcdc::op
