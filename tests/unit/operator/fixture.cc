#include "tests/unit/operator/fixture.h"

#include "common/kube/encoding.h"
#include "worker/cli/verdict_summary.h"

namespace vastcdc::op {

Json SampleResource(const Json& spec) {
  Json resource = Json::parse(R"({
    "apiVersion": "vastcdc.io/v1", "kind": "CdcPipeline",
    "metadata": {"namespace": "shop", "name": "orders", "uid": "uid-1", "generation": 1},
    "spec": {
      "source": {"host": "db", "database": "shop", "user": "cdc",
                 "password": {"secretKeyRef": {"name": "db", "key": "password"}}},
      "tables": {"include": ["public.*"]},
      "kafka": {"brokers": ["kafka:9092"]}}})");
  resource["spec"].merge_patch(spec);
  return resource;
}

Settings SampleSettings() { return {.cluster_name = "east", .worker_image = "vastcdc:1"}; }

Claim SampleClaim() {
  return {.system_id = "7001",
          .database = "shop",
          .slot = "s",
          .publication = "p",
          .manages_publication = true,
          .cluster_name = "east",
          .generation = 1};
}

std::string SampleSummary(int missing_rows) {
  return cli::SummaryOf(Verdict{
      .tables = {{.table = {"public", "t"}, .missing = {static_cast<std::uint64_t>(missing_rows)}},
                 {.table = {"public", "u"}}}});
}

Fixture::Fixture(const Json& spec) : resource(SampleResource(spec)) {
  resource["metadata"]["finalizers"] = Json::array({kFinalizer});
  resource["status"]["source"] = ClaimFields(SampleClaim());
  resources = BuildDesiredState(resource, SampleSettings()).resources;
  for (const auto& [owned, wanted] : resources) {
    state.applied[owned] = {DigestOf(wanted), ObserveResource(owned, wanted).digest};
  }
  resources[OwnedResource::kCheckpoint] = BuildCheckpoint(kube::KeyOf(resource), /*lost=*/false);

  if (resources[OwnedResource::kDeployment]["spec"]["replicas"] == 1) {
    Json pod = resources[OwnedResource::kDeployment]["spec"]["template"];
    pod["metadata"].update({{"namespace", "shop"}, {"name", "orders-abc"}, {"uid", "pod-1"}});
    Json container{{"name", "worker"}};
    container["state"]["running"]["startedAt"] = kube::FormatTime(wall);
    pod["status"] = {{"phase", "Running"}, {"containerStatuses", Json::array({container})}};
    pods.push_back(pod);
    Report();
  }
  Finish(Job::kMeasure, {.usage = SlotUsage{.usable = true}});
}

void Fixture::Edit(const Json& spec) {
  resource["spec"].merge_patch(spec);
  resource["metadata"]["generation"] = resource["metadata"]["generation"].get<int>() + 1;
}

void Fixture::Report(const Json& fields) {
  Json& report = resource["status"]["worker"];
  report = {{"state", "Streaming"},
            {"revision", BuildDesiredState(resource, SampleSettings()).revision},
            {"reportedAt", kube::FormatTime(wall)}};
  report.merge_patch(fields);
}

void Fixture::Finish(Job job, const JobResult& result) {
  const ObservedState observed = Observe();
  state.RecordResult(
      {.job = job, .pipeline = *observed.desired.pipeline, .generation = observed.generation()},
      result, now);
}

void Fixture::EndVerify(const std::string& message) {
  Pass(1s);
  Json pod = resources.at(OwnedResource::kCronJob)["spec"]["jobTemplate"]["spec"]["template"];
  pod["metadata"].update({{"namespace", "shop"},
                          {"name", "orders-cdc-verify-1"},
                          {"creationTimestamp", kube::FormatTime(wall)}});
  Json container{{"name", pod["spec"]["containers"][0]["name"]}};
  container["state"]["terminated"] = {
      {"finishedAt", kube::FormatTime(wall)}, {"exitCode", 1}, {"message", message}};
  pod["status"] = {{"phase", "Failed"}, {"containerStatuses", Json::array({container})}};
  pods.push_back(pod);
}

void Fixture::Pass(Duration time) {
  now += time;
  wall += time;
}

ObservedState Fixture::Observe() {
  ObservedObjects objects{.pipeline = std::make_shared<const Json>(resource)};
  for (const auto& [owned, object] : resources) {
    objects.resources[owned] = ObserveResource(owned, object);
  }
  for (const Json& pod : pods) objects.AddPod(ObservePod(pod));
  ObservedState observed{.objects = std::move(objects),
                         .desired = BuildDesiredState(resource, SampleSettings()),
                         .now = now,
                         .wall = wall};
  TrackWorker(observed, state);
  return observed;
}

std::vector<std::string> Fixture::Publish() {
  const ReadyCondition ready = Ready();
  const Json status = BuildStatus(Observe(), state, ready);
  std::vector<std::string> reasons;
  for (const kube::Event& event : events_.Unrecorded(resource, status, ready, wall)) {
    reasons.push_back(event.reason);
  }
  resource["status"].erase("verify");
  resource["status"].update(status);
  return reasons;
}

Json Fixture::Condition(const std::string& type) const {
  for (const Json& condition : resource.at("status").at("conditions")) {
    if (condition.at("type") == type) return condition;
  }
  return nullptr;
}

}  // namespace vastcdc::op
