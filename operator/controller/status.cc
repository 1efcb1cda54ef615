#include "operator/controller/status.h"

#include "common/base/text.h"
#include "common/kube/encoding.h"
#include "operator/controller/condition.h"
#include "operator/controller/in_sync_condition.h"
#include "operator/controller/verify_status.h"

namespace vastcdc::op {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20U;

const char* Truth(bool value) { return value ? "True" : "False"; }

Condition WalCondition(const ObservedState& observed, const ReconcileState& state,
                       const Json& before) {
  const std::string type = "WalWarning";
  const auto& pipeline = observed.desired.pipeline;
  const auto measured = state.runs.find(Job::kMeasure);
  if (pipeline && measured != state.runs.end() && measured->second.failure) {
    const Error& failure = *measured->second.failure;
    return {type, "Unknown", std::string(failure.cause().reason), std::string(failure.message())};
  }
  // What the last operator found stands until this one has measured.
  if (pipeline && !state.usage && !before.is_null()) return ReadCondition(before);
  if (!pipeline || !state.usage) {
    return {type, "Unknown", "NotMeasured", "The slot has not been measured."};
  }
  const SlotSpec& slot = pipeline->source.slot;
  if (!state.usage->usable) {
    return {type, "False", "NoSlot", "The slot does not exist, or the server has invalidated it."};
  }
  if (state.usage->retained_bytes <= slot.wal_warning) {
    return {type, "False", "WalBelowWarning", "The slot holds less than source.slot.walWarning."};
  }
  return {type, "True", "WalAboveWarning",
          fmt::format("The slot {} holds more WAL than source.slot.walWarning. Resume or fix the "
                      "pipeline, end long transactions, or delete the pipeline before the "
                      "server's disk fills.",
                      slot.name)};
}

Condition TableCondition(const Json& resource) {
  std::vector<std::string> warnings;
  for (const Json& warning : ValueAt(resource, {"status", "worker", "tableWarnings"})) {
    warnings.push_back(kube::TextAt(warning, {}));
  }
  if (warnings.empty()) return {"TableWarning", "False", "NoWarnings", "No table is reported."};
  return {"TableWarning", "True", "TablesNeedAttention", Join(warnings, "\n")};
}

Json SourceStatus(const ObservedState& observed, const ReconcileState& state) {
  Json source = ValueAt(observed.resource(), {"status", "source"});
  if (source.is_null()) return source;
  // In whole mebibytes, so that a trickle of WAL causes no write.
  if (state.usage) source["retainedWalBytes"] = state.usage->retained_bytes & ~(kMebibyte - 1);
  if (const auto& loss = observed.objects.checkpoint().wal_loss) {
    source["lastLoss"] = loss->ToJson();
  }
  return source;
}

}  // namespace

Json OwnStatus(const Json& resource) {
  Json status = Json::object();
  for (const char* name : {"observedGeneration", "source", "verify"}) {
    if (const Json* field = kube::FieldAt(resource, {"status", name})) status[name] = *field;
  }
  // Other controllers may add conditions of their own.
  const Json whole = ValueAt(resource, {"status"});
  for (const char* type :
       {"Ready", "Reconciling", "Stalled", "WalWarning", "TableWarning", "InSync"}) {
    Json condition = FindCondition(whole, type);
    if (!condition.is_null()) status["conditions"].push_back(std::move(condition));
  }
  return status;
}

Json BuildStatus(const ObservedState& observed, const ReconcileState& state,
                 const ReadyCondition& ready) {
  using enum ReadyCondition::State;
  const Json before = OwnStatus(observed.resource());
  const auto summary = [&](const char* type, bool holds) {
    return Condition{type, Truth(holds), ready.reason, holds ? ready.message : ""};
  };
  const Json verify = VerifyStatus(observed);
  const std::array conditions{
      Condition{"Ready", Truth(ready.state == kReady), ready.reason, ready.message},
      summary("Reconciling", ready.state == kWorking || ready.state == kRetrying),
      summary("Stalled", ready.state == kStalled),
      WalCondition(observed, state, FindCondition(before, "WalWarning")),
      TableCondition(observed.resource()),
      InSyncCondition(observed, state, verify)};

  Json status{{"observedGeneration", observed.generation()}};
  for (const Condition& condition : conditions) {
    const Json old = FindCondition(before, condition.type);
    const bool same = kube::TextAt(old, {"status"}) == condition.status;
    status["conditions"].push_back(
        {{"type", condition.type},
         {"status", condition.status},
         {"reason", condition.reason},
         {"message", condition.message},
         {"observedGeneration", observed.generation()},
         {"lastTransitionTime",
          same ? kube::TextAt(old, {"lastTransitionTime"}) : kube::FormatTime(observed.wall)}});
  }
  if (Json source = SourceStatus(observed, state); !source.is_null()) {
    status["source"] = std::move(source);
  }
  if (!verify.is_null()) status["verify"] = verify;
  return status;
}

}  // namespace vastcdc::op
