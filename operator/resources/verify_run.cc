#include "operator/resources/verify_run.h"

#include <algorithm>

#include "common/kube/encoding.h"
#include "operator/causes.h"
#include "operator/resources/owned_resource.h"

namespace vastcdc::op {
namespace {

// Field by field, since the API server would refuse the whole status for one that it does not know.
std::optional<Json> ResultIn(const Json& summary) {
  Json result{{"agrees", ValueAt(summary, {"agrees"})}};
  if (!result["agrees"].is_boolean()) return std::nullopt;
  for (const char* name : {"tableCount", "notComparedTableCount", "differingTableCount",
                           "missingRows", "extraRows", "differingRows"}) {
    const std::optional<std::int64_t> count = kube::IntegerAt(summary, {name});
    if (!count) return std::nullopt;
    result[name] = *count;
  }
  for (const Json& table : ValueAt(summary, {"differingTables"})) {
    result["differingTables"].push_back(kube::TextAt(table, {}));
  }
  return result;
}

Error WhyPodFailed(const Json& pod, const Json& ended) {
  const std::string name = kube::KeyOf(pod).name;
  // Such as Evicted or DeadlineExceeded, which says more than the signal that followed.
  std::string reason = kube::TextAt(pod, {"status", "reason"});
  if (reason.empty()) reason = kube::TextAt(ended, {"reason"});
  if (reason == "OOMKilled") {
    return {kVerifyOutOfMemory, "the pod {} passed its memory limit", name};
  }
  if (const auto code = kube::IntegerAt(ended, {"exitCode"})) {
    reason += fmt::format("{}exit status {}", reason.empty() ? "" : ", ", *code);
  }
  return {kVerifyFailed, "the pod {} ended without a result ({})", name, reason};
}

Json ErrorIn(const Json& summary, const Json& pod, const Json& ended) {
  if (const std::string reason = kube::TextAt(summary, {"error", "reason"}); !reason.empty()) {
    return {{"reason", reason}, {"message", kube::TextAt(summary, {"error", "message"})}};
  }
  const Error error = WhyPodFailed(pod, ended);
  return {{"reason", error.cause().reason}, {"message", error.message()}};
}

}  // namespace

std::optional<VerifyRun> ReadVerifyRun(const Json& pod) {
  // The container counts and not the pod, which an injected sidecar can keep running.
  Json ended;
  for (const Json& status : ValueAt(pod, {"status", "containerStatuses"})) {
    if (kube::TextAt(status, {"name"}) == kVerifyContainer) {
      ended = ValueAt(status, {"state", "terminated"});
    }
  }
  if (ended.is_null() && kube::TextAt(pod, {"status", "phase"}) != "Failed") return std::nullopt;

  // A container that never started has no time of its own.
  const WallTime time =
      std::max(kube::ParseTime(kube::TextAt(ended, {"finishedAt"})),
               kube::ParseTime(kube::TextAt(pod, {"metadata", "creationTimestamp"})))
          .value_or(WallTime());
  const Json summary =
      Json::parse(kube::TextAt(ended, {"message"}), nullptr, /*allow_exceptions=*/false);
  if (std::optional<Json> result = ResultIn(summary)) {
    (*result)["time"] = kube::FormatTime(time);
    return VerifyRun{time, *result};
  }
  Json error = ErrorIn(summary, pod, ended);
  error["time"] = kube::FormatTime(time);
  return VerifyRun{time, {{"error", error}}};
}

}  // namespace vastcdc::op
