#include "worker/checkpoint/config_map_backend.h"

#include <nlohmann/json.hpp>

#include "common/kube/causes.h"
#include "common/state/checkpoint.h"
#include "worker/checkpoint/causes.h"

namespace vastcdc {
namespace {

constexpr int kSwapTries = 5;
constexpr std::size_t kMaxConfigMapBytes = 1 << 20;
// Short, because a shutdown waits for a call that is under way.
constexpr Duration kCallTimeout = 5s;

std::optional<std::string> CheckpointIn(const std::optional<kube::Json>& map) {
  if (!map || kube::FieldAt(*map, {"data", kCheckpointKey}) == nullptr) return std::nullopt;
  return kube::TextAt(*map, {"data", kCheckpointKey});
}

class ConfigMapBackend : public CheckpointBackend {
 public:
  ConfigMapBackend(kube::Client& client, kube::ObjectKey key)
      : client_(client), key_(std::move(key)) {}

  [[nodiscard]] std::string name() const override { return "the ConfigMap " + key_.ToString(); }
  std::optional<std::string> Read() override { return CheckpointIn(Get()); }

  void Modify(const Edit& edit) override {
    for (int tries = 1;; ++tries) {
      try {
        return Swap(edit);
      } catch (const Error& error) {
        const bool raced = error.cause() == kube::kConflict || error.cause() == kube::kNotFound ||
                           error.cause() == kube::kAlreadyExists;
        if (!raced || tries == kSwapTries) throw;
      }
    }
  }

  void Clear() override { client_.Delete(kube::kConfigMap, key_, "", call_); }

 private:
  std::optional<kube::Json> Get() { return client_.Get(kube::kConfigMap, key_, call_); }

  void Swap(const Edit& edit) {
    std::optional<kube::Json> map = Get();
    const std::optional<std::string> before = CheckpointIn(map);
    const std::string after = edit(before);
    if (after == before) return;
    if (after.size() > kMaxConfigMapBytes) {
      throw Error(kCheckpointTooLarge, "the checkpoint has {} bytes, more than {} can hold",
                  after.size(), name());
    }
    if (map) {
      (*map)["data"][kCheckpointKey] = after;
      client_.Replace(kube::kConfigMap, *std::move(map), call_);
    } else {
      client_.Create(kube::kConfigMap,
                     {{"metadata", {{"name", key_.name}, {"namespace", key_.ns}}},
                      {"data", {{kCheckpointKey, after}}}},
                     call_);
    }
  }

  kube::Client& client_;
  kube::ObjectKey key_;
  kube::Call call_{.timeout = kCallTimeout};
};

}  // namespace

std::unique_ptr<CheckpointBackend> OpenConfigMapBackend(kube::Client& client, kube::ObjectKey key) {
  return std::make_unique<ConfigMapBackend>(client, std::move(key));
}

}  // namespace vastcdc
