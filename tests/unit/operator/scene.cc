#include "tests/unit/operator/scene.h"

#include "common/kube/encoding.h"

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

Scene::Scene(const Json& spec) : resource(SampleResource(spec)) {
  resource["metadata"]["finalizers"] = Json::array({kFinalizer});
  resource["status"]["source"] = ClaimFields(SampleClaim());
  parts = Desire(resource, SampleSettings()).parts;
  for (const auto& [part, wanted] : parts) {
    Json stored = wanted;
    TrimPart(part, stored);
    memory.applied[part] = {DigestOf(wanted), stored["digest"]};
  }
  parts[Part::kCheckpoint] = BuildCheckpoint(kube::KeyOf(resource), /*lost=*/false);

  if (parts[Part::kDeployment]["spec"]["replicas"] == 1) {
    Json pod = parts[Part::kDeployment]["spec"]["template"];
    pod["metadata"].update({{"namespace", "shop"}, {"name", "orders-abc"}, {"uid", "pod-1"}});
    Json container{{"name", "worker"}};
    container["state"]["running"]["startedAt"] = kube::FormatTime(wall);
    pod["status"] = {{"phase", "Running"}, {"containerStatuses", Json::array({container})}};
    pods.push_back(pod);
    Report();
  }
  Finish(Job::kMeasure, {.usage = SlotUsage{.usable = true}});
}

void Scene::Edit(const Json& spec) {
  resource["spec"].merge_patch(spec);
  resource["metadata"]["generation"] = resource["metadata"]["generation"].get<int>() + 1;
}

void Scene::Report(const Json& fields) {
  Json& report = resource["status"]["worker"];
  report = {{"state", "Streaming"},
            {"revision", Desire(resource, SampleSettings()).revision},
            {"reportedAt", kube::FormatTime(wall)}};
  report.merge_patch(fields);
}

void Scene::Finish(Job job, const JobResult& result) {
  const Situation situation = Look();
  memory.Absorb(
      {.job = job, .pipeline = *situation.desired.pipeline, .generation = situation.generation()},
      result, now);
}

void Scene::Pass(Duration time) {
  now += time;
  wall += time;
}

Situation Scene::Look() {
  Snapshot snapshot{.pipeline = std::make_shared<const Json>(resource)};
  for (auto [part, object] : std::map(parts)) {
    TrimPart(part, object);
    snapshot.parts[part] = std::make_shared<const Json>(std::move(object));
  }
  for (Json pod : pods) {
    TrimPod(pod);
    snapshot.pods.push_back(std::make_shared<const Json>(std::move(pod)));
  }
  Situation situation{.snapshot = std::move(snapshot),
                      .desired = Desire(resource, SampleSettings()),
                      .now = now,
                      .wall = wall};
  Remember(situation, memory);
  return situation;
}

std::vector<std::string> Scene::Publish() {
  const Verdict verdict = Judged();
  const Json status = BuildStatus(Look(), memory, verdict);
  std::vector<std::string> reasons;
  for (const kube::Event& event : herald_.News(resource, status, verdict, wall)) {
    reasons.push_back(event.reason);
  }
  resource["status"].update(status);
  return reasons;
}

Json Scene::Condition(const std::string& type) const {
  for (const Json& condition : resource.at("status").at("conditions")) {
    if (condition.at("type") == type) return condition;
  }
  return nullptr;
}

}  // namespace vastcdc::op
