#include "operator/resources/builders.h"

#include "common/spec/manifest.h"
#include "common/state/checkpoint.h"
#include "common/state/worker_report.h"
#include "tests/unit/operator/fixture.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::op {
namespace {

DesiredState DesiredFor(const char* spec) {
  return BuildDesiredState(SampleResource(Json::parse(spec)), SampleSettings());
}

Json PodOf(const DesiredState& desired) {
  return desired.resources.at(OwnedResource::kDeployment)["spec"]["template"];
}

std::string ManifestOf(const DesiredState& desired) {
  return PodOf(desired)["metadata"]["annotations"][kManifestAnnotation];
}

TEST(BuildersTest, TheWorkerReadsTheNamesThatTheOperatorDerived) {
  const DesiredState desired = DesiredFor(R"({"tables": {"include": ["public.\"订单 #1: 😀\""]}})");
  const Pipeline read = ParseManifest(ManifestOf(desired), "pipeline.json");
  EXPECT_EQ(read.uid, "uid-1");
  EXPECT_EQ(read.source.slot.name, desired.pipeline->source.slot.name);
  EXPECT_EQ(read.source.publication.name, desired.pipeline->source.publication.name);
  EXPECT_EQ(read.kafka.transactional_id, desired.pipeline->kafka.transactional_id);
  EXPECT_EQ(read.kafka.state_topic, desired.pipeline->kafka.state_topic);
  EXPECT_EQ(read.tables.selection, desired.pipeline->tables.selection);
  EXPECT_EQ(desired.revision, ManifestRevision(ManifestOf(desired)));
}

TEST(BuildersTest, TheCheckpointSaysWhichSourceIsLookedAfter) {
  const Json resource = SampleResource(Json::parse(R"({"nextSource": {
      "engine": "mysql", "host": "next", "user": "cdc",
      "password": {"secretKeyRef": {"name": "next-db", "key": "password"}}}})"));
  const DesiredState before = BuildDesiredState(resource, SampleSettings());
  ASSERT_FALSE(before.refusal) << before.refusal->what();
  EXPECT_THAT(PodOf(before)["spec"]["volumes"].dump(), testing::HasSubstr("next-db"));
  EXPECT_EQ(ParseManifest(ManifestOf(before), "pipeline.json").next->source.server_id,
            before.pipeline->next->source.server_id);

  const std::string from = before.pipeline->source.address;
  const DesiredState waiting =
      BuildDesiredState(resource, SampleSettings(), Handover{from, "next:3306", Progress()});
  EXPECT_EQ(waiting.pipeline->source.address, from);
  EXPECT_EQ(waiting.idle.value().source.address, "next:3306");

  const DesiredState after =
      BuildDesiredState(resource, SampleSettings(), Handover{from, "next:3306"});
  EXPECT_EQ(after.pipeline->source.address, "next:3306");
  EXPECT_EQ(after.idle.value().source.address, from);
  EXPECT_EQ(after.pod_template, before.pod_template) << "the switch restarts no worker";
}

TEST(BuildersTest, TheProbesAskWhereTheWorkerListens) {
  const Json container = PodOf(DesiredFor("{}"))["spec"]["containers"][0];
  const Json& port = container.at("ports").at(0);
  EXPECT_EQ(container.at("args").back(), "--metrics-address=:" + port.at("containerPort").dump());
  EXPECT_EQ(container.at("livenessProbe").at("httpGet"),
            (Json{{"path", "/healthz"}, {"port", port.at("name")}}));
  EXPECT_EQ(container.at("readinessProbe").at("httpGet"),
            (Json{{"path", "/readyz"}, {"port", port.at("name")}}));
}

TEST(BuildersTest, OnlyEditsThatConcernTheWorkerRestartIt) {
  const std::string before = DesiredFor("{}").pod_template;
  for (const char* edit : {R"({"paused": true})", R"({"verify": {"schedule": "@daily"}})",
                           R"({"source": {"slot": {"deletionPolicy": "Retain"}}})",
                           R"({"source": {"slot": {"walWarning": "1Gi", "walLimit": "2Gi"}}})"}) {
    EXPECT_EQ(DesiredFor(edit).pod_template, before) << edit;
  }
  for (const char* edit : {R"({"timeZone": "+08:00"})", R"({"worker": {"logLevel": "debug"}})",
                           R"({"worker": {"nodeSelector": {"disk": "ssd"}}})"}) {
    EXPECT_NE(DesiredFor(edit).pod_template, before) << edit;
  }
}

TEST(BuildersTest, ANewClusterNameRenamesOnlyNewPipelines) {
  Settings renamed = SampleSettings();
  renamed.cluster_name = "west";
  const std::string slot = DesiredFor("{}").pipeline->source.slot.name;
  EXPECT_NE(BuildDesiredState(SampleResource(), renamed).pipeline->source.slot.name, slot);
  EXPECT_EQ(BuildDesiredState(Fixture().resource, renamed).pipeline->source.slot.name, slot);
}

TEST(BuildersTest, RefusesTheOperatorsOwnFilesAndEnvironment) {
  for (
      const char* spec :
      {R"({"source": {"password": {"secretKeyRef": null, "env": "POD_NAME"}}})",
       R"({"source": {"tls": {"ca": {"file": "/ca.crt"}}}})",
       R"({"kafka": {"sasl": {"mechanism": "PLAIN", "user": "u", "password": {"file": "/p"}}}})"}) {
    const DesiredState desired = DesiredFor(spec);
    ASSERT_TRUE(desired.refusal) << spec;
    EXPECT_THAT(desired.refusal->what(), testing::HasSubstr("Use secretKeyRef"));
    EXPECT_TRUE(desired.resources.empty());
    EXPECT_THAT(SecretRefs(desired.pipeline.value_or(Pipeline())),
                testing::Each(testing::Field(&SecretRef::kind, SecretRef::Kind::kSecretKey)));
  }
}

TEST(BuildersTest, TheWorkerAndVerifyGetEachSubscriptionAndEachChangeOfOne) {
  Json spec{{"verify", {{"schedule", "@daily"}}}, {"defaultSubscription", false}};
  Json one = Json::parse(R"({"onError": "Suspend", "paused": false, "tables": {"rules": [{
      "match": "public.orders", "maskColumns": {"phone": "Redact"},
      "where": [{"column": "tenant_id", "operator": "In", "values": ["2", "7"]}]}]}})");
  for (int i = 0; i < 200; ++i) {
    one["name"] = fmt::format("partner-{}", i);
    spec["subscriptions"].push_back(one);
  }
  const DesiredState before = BuildDesiredState(SampleResource(spec), SampleSettings());
  spec["subscriptions"][7]["paused"] = true;
  const DesiredState after = BuildDesiredState(SampleResource(spec), SampleSettings());
  EXPECT_NE(after.pod_template, before.pod_template);
  for (const Json& owner : {after.resources.at(OwnedResource::kDeployment),
                            after.resources.at(OwnedResource::kCronJob)["spec"]["jobTemplate"]}) {
    const Json& annotations = owner["spec"]["template"]["metadata"]["annotations"];
    const Json rendered = Json::parse(annotations[kManifestAnnotation].get<std::string>())["spec"];
    EXPECT_EQ(rendered["subscriptions"], spec["subscriptions"]);
    EXPECT_EQ(rendered["defaultSubscription"], false);
  }
}

TEST(BuildersTest, RefusesASpecThatAPodCannotCarry) {
  const std::vector<std::string> patterns(2000, "public." + std::string(200, 'x'));
  const DesiredState desired =
      BuildDesiredState(SampleResource({{"tables", {{"include", patterns}}}}), SampleSettings());
  ASSERT_TRUE(desired.refusal);
  EXPECT_THAT(desired.refusal->what(), testing::HasSubstr("split the pipeline"));
}

TEST(BuildersTest, MountsOnlyTheKeysThatArePointedTo) {
  const DesiredState desired = DesiredFor(R"({"kafka": {"tls":
      {"ca": {"secretKeyRef": {"name": "db", "key": "ca.crt"}}}}})");
  EXPECT_EQ(PodOf(desired)["spec"]["volumes"][1]["projected"]["sources"], Json::parse(R"([
      {"secret": {"name": "db", "items": [{"key": "ca.crt", "path": "db/ca.crt"},
                                          {"key": "password", "path": "db/password"}]}}])"));
}

TEST(BuildersTest, TheWorkerAndVerifyGetTheSecretsOfTheSchemaRegistry) {
  Json spec = Json::parse(R"({"verify": {"schedule": "@daily"}, "kafka": {"format": "debezium",
      "debezium": {"encoding": "Avro"}, "schemaRegistry": {"url": "https://r", "user": "cdc"}}})");
  const auto ref = [](const char* key) {
    return Json{{"secretKeyRef", {{"name", "registry"}, {"key", key}}}};
  };
  Json& registry = spec["kafka"]["schemaRegistry"];
  registry["password"] = ref("password");
  for (const char* key : {"ca", "cert", "key"}) registry["tls"][key] = ref(key);
  const DesiredState desired = BuildDesiredState(SampleResource(spec), SampleSettings());
  for (const OwnedResource owner : {OwnedResource::kDeployment, OwnedResource::kCronJob}) {
    for (const std::string key : {"password", "ca", "cert", "key"}) {
      EXPECT_THAT(desired.resources.at(owner).dump(),
                  testing::HasSubstr(R"("path":"registry/)" + key + '"'));
    }
  }
}

TEST(BuildersTest, AUsersLabelsAndAnnotationsCannotReplaceOurs) {
  const DesiredState desired = DesiredFor(R"({"worker": {
      "labels": {"vastcdc.io/pipeline": "other", "team": "a"},
      "annotations": {"vastcdc.io/pipeline": "other", "vastcdc.io/manifest": "{}"}}})");
  EXPECT_EQ(PodOf(desired)["metadata"]["labels"]["team"], "a");
  EXPECT_EQ(PodOf(desired)["metadata"]["labels"][kPipelineLabel], "orders");
  EXPECT_EQ(PipelineOf(PodOf(desired)).name, "orders");
  EXPECT_EQ(ManifestOf(desired), ManifestOf(DesiredFor("{}")));
}

TEST(BuildersTest, ThePipelinesResourcesWinOverTheCharts) {
  Settings settings = SampleSettings();
  settings.worker_resources = R"({"limits": {"memory": "1Gi"}})";
  settings.worker_pull_secrets = {"login"};
  const auto pod = [&](const char* spec) {
    return PodOf(BuildDesiredState(SampleResource(Json::parse(spec)), settings))["spec"];
  };
  EXPECT_EQ(pod("{}")["containers"][0]["resources"], Json::parse(settings.worker_resources));
  EXPECT_EQ(pod("{}")["imagePullSecrets"], Json::parse(R"([{"name": "login"}])"));
  EXPECT_EQ(
      pod(R"({"worker": {"resources": {"limits": {"cpu": 1}}}})")["containers"][0]["resources"],
      Json::parse(R"({"limits": {"cpu": 1}})"));
}

TEST(BuildersTest, VerifyRunsLikeTheWorkerUnderItsOwnAccount) {
  const DesiredState desired = DesiredFor(R"({"verify": {"schedule": "@daily"},
      "worker": {"nodeSelector": {"disk": "ssd"}, "resources": {"limits": {"cpu": 1}}}})");
  const Json cron_job = desired.resources.at(OwnedResource::kCronJob)["spec"];
  EXPECT_EQ(cron_job.at("schedule"), "@daily");
  EXPECT_EQ(cron_job.at("concurrencyPolicy"), "Forbid");
  const Json& pod = cron_job.at("jobTemplate").at("spec").at("template");
  for (const char* path : {"/metadata/annotations/vastcdc.io~1manifest", "/spec/securityContext",
                           "/spec/volumes", "/spec/nodeSelector",
                           "/spec/containers/0/securityContext", "/spec/containers/0/resources"}) {
    EXPECT_EQ(pod.at(Json::json_pointer(path)), PodOf(desired).at(Json::json_pointer(path)));
  }
  EXPECT_FALSE(pod.at("spec").at("containers").at(0).contains("livenessProbe"));
  EXPECT_FALSE(pod.at("metadata").at("labels").contains(kPipelineLabel));
  EXPECT_EQ(pod.at("spec").at("serviceAccountName"), "orders-cdc-verify");
  EXPECT_EQ(desired.resources.at(OwnedResource::kVerifyRole)["rules"], Json::parse(R"([
      {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["orders-cdc-checkpoint"],
       "verbs": ["get"]}])"));
}

TEST(BuildersTest, TheCronJobNeedsAGoodScheduleAndIsSuspendedInAPause) {
  EXPECT_EQ(DesiredFor(R"({"verify": {}})").resources.size(), kWorkerResources.size());
  const DesiredState paused = DesiredFor(R"({"verify": {"schedule": "@daily"}, "paused": true})");
  EXPECT_EQ(paused.resources.at(OwnedResource::kCronJob)["spec"]["suspend"], true);
  const DesiredState bad = DesiredFor(R"({"verify": {"schedule": "nightly"}})");
  ASSERT_TRUE(bad.refusal);
  EXPECT_THAT(bad.refusal->what(), testing::HasSubstr("spec.verify.schedule: must be a cron"));
}

TEST(BuildersTest, TheCheckpointOutlivesItsPipeline) {
  const Json fresh = BuildCheckpoint({"shop", "orders"}, /*lost=*/false);
  EXPECT_FALSE(fresh["metadata"].contains("ownerReferences"));
  EXPECT_FALSE(fresh.contains("data"));
  const Json lost = BuildCheckpoint({"shop", "orders"}, /*lost=*/true);
  EXPECT_TRUE(ParseCheckpoint(lost["data"][kCheckpointKey].get<std::string>(), "it").lost);
}

TEST(OwnedResourceTest, LongAndDottedNamesGiveShortDistinctPrefixes) {
  const std::string start(60, 'a');
  std::set<std::string> prefixes;
  for (const std::string& name :
       std::vector<std::string>{"a-b", "a.b", start + "1", start + "2", start.substr(0, 35)}) {
    EXPECT_THAT(NamePrefix(name), testing::MatchesRegex("[a-z0-9][-a-z0-9]{0,34}"));
    prefixes.insert(NamePrefix(name));
  }
  EXPECT_EQ(prefixes.size(), 5);
  EXPECT_EQ(NamePrefix("a-b"), "a-b");
}

TEST(OwnedResourceTest, AnotherOwnersObjectIsNotTakenOver) {
  Json object = BuildCheckpoint({"shop", "orders"}, /*lost=*/false);
  EXPECT_EQ(ReasonOf([&] { RequireOwned(object, {"shop", "orders"}); }), "no error");
  EXPECT_EQ(ReasonOf([&] { RequireOwned(object, {"shop", "users"}); }), "NameTaken");
  object["metadata"].erase("labels");
  EXPECT_EQ(ReasonOf([&] { RequireOwned(object, {"shop", "orders"}); }), "NameTaken");
}

TEST(OwnedResourceTest, AFinalizerPatchKeepsOthersAndIsConditional) {
  const Json object = Json::parse(
      R"({"metadata": {"resourceVersion": "7", "finalizers": ["vastcdc.io/cleanup", "x"]}})");
  EXPECT_EQ(FinalizerPatch(object, false),
            Json::parse(R"({"metadata": {"resourceVersion": "7", "finalizers": ["x"]}})"));
  EXPECT_EQ(FinalizerPatch(object, true)["metadata"]["finalizers"].size(), 2);
}

}  // namespace
}  // namespace vastcdc::op
