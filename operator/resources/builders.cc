#include "operator/resources/builders.h"

#include <set>

#include "common/base/base64.h"
#include "common/spec/causes.h"
#include "common/spec/manifest.h"
#include "common/state/source_in_effect.h"
#include "common/state/worker_report.h"
#include "operator/resources/checkpoint.h"
#include "operator/resources/verify_run.h"
#include "operator/source/claims.h"

namespace vastcdc::op {
namespace {

constexpr const char* kManifestFolder = "/etc/vastcdc/manifest";
constexpr const char* kManifestFile = "pipeline.json";
constexpr const char* kSecretsFolder = "/etc/vastcdc/secrets";
constexpr int kMetricsPort = 9464;
// The worker gives up draining after 20 s without progress.
constexpr int kGraceSeconds = 30;
// A verify that hangs must not hold up the later ones for good.
constexpr int kVerifyDeadlineSeconds = 24 * 3600;
// A run that was missed in a pause is skipped, not started beside a worker that is catching up.
constexpr int kVerifyStartSeconds = 300;
// All of a pod's annotations share 256 KiB.
constexpr std::size_t kMaxManifestBytes = 200 << 10U;

Json Selector(const std::string& pipeline_name) {
  return {{kManagedByLabel, kManager}, {kPipelineLabel, NamePrefix(pipeline_name)}};
}

Json LabeledObject(OwnedResource owned, const ObjectKey& pipeline) {
  return {{"metadata",
           {{"namespace", pipeline.ns},
            {"name", OwnedKey(owned, pipeline).name},
            {"labels", Selector(pipeline.name)},
            {"annotations", {{kPipelineLabel, pipeline.name}}}}}};
}

Json OwnedObject(OwnedResource owned, const Pipeline& pipeline) {
  Json object = LabeledObject(owned, KeyOfPipeline(pipeline));
  object["metadata"]["ownerReferences"] = Json::array({{{"apiVersion", kApiVersion},
                                                        {"kind", kPipelineKind},
                                                        {"name", pipeline.name},
                                                        {"uid", pipeline.uid},
                                                        {"controller", true}}});
  return object;
}

void RefuseLocalSecrets(const Pipeline& pipeline) {
  for (const SecretRef& ref : SecretRefs(pipeline)) {
    if (ref.kind == SecretRef::Kind::kSecretKey) continue;
    throw Error(kInvalidManifest,
                "{}: env and file are for a worker that runs alone. Use secretKeyRef", ref.field);
  }
}

void RenderSource(Json& rendered, const SourceSpec& source) {
  Json& slot = rendered["slot"];
  if (slot.is_null()) slot = Json::object();
  for (const char* field : {"deletionPolicy", "walWarning", "walLimit"}) slot.erase(field);
  if (source.engine == Engine::kMysql) return;
  slot["name"] = source.slot.name;
  rendered["publication"]["name"] = source.publication.name;
}

// What only the operator reads is left out, so that editing it does not restart the worker.
std::string RenderManifest(const Json& resource, const Pipeline& pipeline,
                           const std::string& cluster_name) {
  Json spec = resource.at("spec");
  for (const char* field : {"paused", "verify"}) spec.erase(field);
  spec["worker"] = {{"logLevel", pipeline.log_level}, {"spillLimit", pipeline.spill_limit}};
  RenderSource(spec["source"], pipeline.source);
  if (pipeline.next) RenderSource(spec["nextSource"], pipeline.next->source);
  spec["kafka"]["stateTopic"] = pipeline.kafka.state_topic;
  spec["kafka"]["transactionalId"] = pipeline.kafka.transactional_id;
  spec["kafka"]["deadLetterTopic"] = pipeline.kafka.dead_letter_topic;
  Json manifest{
      {"apiVersion", kApiVersion},
      {"kind", kPipelineKind},
      {"metadata",
       {{"namespace", pipeline.kube_namespace}, {"name", pipeline.name}, {"uid", pipeline.uid}}},
      {"spec", spec}};
  // MySQL's fields have no place for the derived name, which is that of the worker's lock.
  if (pipeline.source.engine == Engine::kMysql ||
      (pipeline.next && pipeline.next->source.engine == Engine::kMysql)) {
    manifest["status"]["source"]["clusterName"] = cluster_name;
  }
  std::string text = manifest.dump();
  if (text.size() > kMaxManifestBytes) {
    throw Error(kInvalidManifest,
                "the spec is larger than {} bytes. Use * in patterns, or split the pipeline by "
                "tables or by subscriptions",
                kMaxManifestBytes);
  }
  return text;
}

Json RoleRule(const char* group, const char* resource, const std::string& name,
              const std::vector<std::string>& verbs) {
  return {{"apiGroups", Json::array({group})},
          {"resources", Json::array({resource})},
          {"resourceNames", Json::array({name})},
          {"verbs", verbs}};
}

std::string CheckpointName(const Pipeline& pipeline) {
  return OwnedKey(OwnedResource::kCheckpoint, KeyOfPipeline(pipeline)).name;
}

Json BuildWorkerRole(const Pipeline& pipeline) {
  Json role = OwnedObject(OwnedResource::kRole, pipeline);
  role["rules"] =
      Json::array({RoleRule("", "configmaps", CheckpointName(pipeline), {"get", "update"}),
                   RoleRule("vastcdc.io", "cdcpipelines/status", pipeline.name, {"patch"})});
  return role;
}

Json BuildVerifyRole(const Pipeline& pipeline) {
  Json role = OwnedObject(OwnedResource::kVerifyRole, pipeline);
  role["rules"] = Json::array({RoleRule("", "configmaps", CheckpointName(pipeline), {"get"})});
  return role;
}

// A binding has the same name as its role and its account.
Json BuildBinding(OwnedResource owned, const Pipeline& pipeline) {
  const ObjectKey key = OwnedKey(owned, KeyOfPipeline(pipeline));
  Json binding = OwnedObject(owned, pipeline);
  binding["roleRef"] = {
      {"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "Role"}, {"name", key.name}};
  binding["subjects"] =
      Json::array({{{"kind", "ServiceAccount"}, {"namespace", key.ns}, {"name", key.name}}});
  return binding;
}

// Only the keys that the pipeline names. The kubelet refreshes the files when a Secret changes.
Json SecretSources(const Pipeline& pipeline) {
  std::map<std::string, std::set<std::string>> keys;
  for (const SecretRef& ref : SecretRefs(pipeline)) keys[ref.name].insert(ref.key);
  Json sources = Json::array();
  for (const auto& [name, wanted] : keys) {
    Json items = Json::array();
    for (const std::string& key : wanted) {
      items.push_back({{"key", key}, {"path", fmt::format("{}/{}", name, key)}});
    }
    sources.push_back({{"secret", {{"name", name}, {"items", items}}}});
  }
  return sources;
}

// The manifest travels in the pod itself. From a ConfigMap, a new pod could get the kubelet's
// stale copy, and would then run the old spec for good.
Json Volumes(const Pipeline& pipeline) {
  const Json manifest{
      {"path", kManifestFile},
      {"fieldRef",
       {{"fieldPath", fmt::format("metadata.annotations['{}']", kManifestAnnotation)}}}};
  return Json::array({{{"name", "manifest"}, {"downwardAPI", {{"items", Json::array({manifest})}}}},
                      {{"name", "secrets"}, {"projected", {{"sources", SecretSources(pipeline)}}}},
                      {{"name", "tmp"}, {"emptyDir", Json::object()}}});
}

Json Probe(const char* path, int period_seconds, int failures) {
  return {{"httpGet", {{"path", path}, {"port", "metrics"}}},
          {"periodSeconds", period_seconds},
          {"timeoutSeconds", 5},
          {"failureThreshold", failures}};
}

Json CommandArguments(const char* command, const Pipeline& pipeline, const std::string& option) {
  return {command,
          "-f",
          fmt::format("{}/{}", kManifestFolder, kManifestFile),
          "--secrets-dir",
          kSecretsFolder,
          "--checkpoint-configmap",
          CheckpointName(pipeline),
          option};
}

Json Container(const Pipeline& pipeline, const Json& worker, const Settings& settings) {
  return {{"name", "worker"},
          {"image", settings.worker_image},
          {"imagePullPolicy", settings.worker_pull_policy},
          {"command", Json::array({"vastcdc"})},
          {"args",
           CommandArguments("run", pipeline, fmt::format("--metrics-address=:{}", kMetricsPort))},
          {"ports", Json::array({{{"name", "metrics"}, {"containerPort", kMetricsPort}}})},
          {"livenessProbe", Probe("/healthz", 20, 6)},
          {"readinessProbe", Probe("/readyz", 5, 2)},
          {"resources", worker.value("resources", Json::parse(settings.worker_resources))},
          {"securityContext",
           {{"allowPrivilegeEscalation", false},
            {"readOnlyRootFilesystem", true},
            {"capabilities", {{"drop", Json::array({"ALL"})}}}}},
          {"volumeMounts",
           {{{"name", "manifest"}, {"mountPath", kManifestFolder}, {"readOnly", true}},
            {{"name", "secrets"}, {"mountPath", kSecretsFolder}, {"readOnly", true}},
            {{"name", "tmp"}, {"mountPath", "/tmp"}}}}};
}

Json PodTemplate(const Pipeline& pipeline, const Json& worker, const std::string& manifest,
                 const Settings& settings) {
  Json spec{{"serviceAccountName", OwnedKey(OwnedResource::kAccount, KeyOfPipeline(pipeline)).name},
            {"enableServiceLinks", false},
            {"terminationGracePeriodSeconds", kGraceSeconds},
            {"securityContext",
             {{"runAsNonRoot", true}, {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
            {"containers", Json::array({Container(pipeline, worker, settings)})},
            {"volumes", Volumes(pipeline)}};
  for (const char* field : {"nodeSelector", "tolerations", "affinity"}) {
    if (worker.contains(field)) spec[field] = worker[field];
  }
  for (const std::string& name : settings.worker_pull_secrets) {
    spec["imagePullSecrets"].push_back({{"name", name}});
  }
  Json labels{{"app.kubernetes.io/name", "vastcdc"}, {"app.kubernetes.io/component", "worker"}};
  labels.update(worker.value("labels", Json::object()));
  labels.update(Selector(pipeline.name));
  Json annotations = worker.value("annotations", Json::object());
  annotations[kPipelineLabel] = pipeline.name;
  annotations[kManifestAnnotation] = manifest;
  return {{"metadata", {{"labels", labels}, {"annotations", annotations}}}, {"spec", spec}};
}

Json BuildDeployment(const Pipeline& pipeline, const Json& pod) {
  Json deployment = OwnedObject(OwnedResource::kDeployment, pipeline);
  deployment["spec"] = {{"replicas", pipeline.paused ? 0 : 1},
                        {"revisionHistoryLimit", 0},
                        {"strategy", {{"type", "Recreate"}}},
                        {"selector", {{"matchLabels", Selector(pipeline.name)}}},
                        {"template", pod}};
  return deployment;
}

// Made from the worker's, so that it has the same security, Secrets and scheduling.
Json VerifyPodTemplate(const Pipeline& pipeline, Json pod) {
  Json& labels = pod["metadata"]["labels"];
  labels.erase(kPipelineLabel);
  labels[kVerifyLabel] = NamePrefix(pipeline.name);
  labels["app.kubernetes.io/component"] = "verify";
  pod["metadata"]["annotations"].erase(kTemplateAnnotation);

  Json& spec = pod["spec"];
  spec["serviceAccountName"] =
      OwnedKey(OwnedResource::kVerifyAccount, KeyOfPipeline(pipeline)).name;
  spec["restartPolicy"] = "Never";
  spec["activeDeadlineSeconds"] = kVerifyDeadlineSeconds;
  spec["terminationGracePeriodSeconds"] = 1;  // It has nothing to drain.

  Json& container = spec["containers"][0];
  for (const char* field : {"ports", "livenessProbe", "readinessProbe"}) container.erase(field);
  container["name"] = kVerifyContainer;
  container["args"] = CommandArguments("verify", pipeline, "--summary=/dev/termination-log");
  return pod;
}

Json BuildCronJob(const Pipeline& pipeline, const std::string& schedule, const Json& worker_pod) {
  // The pod's deadline comes first, and leaves a pod that says so. The Job's is for a pod that
  // never reaches a node.
  const Json job{{"backoffLimit", 0},
                 {"activeDeadlineSeconds", kVerifyDeadlineSeconds + 3600},
                 {"template", VerifyPodTemplate(pipeline, worker_pod)}};
  const Json labels{{kVerifyLabel, NamePrefix(pipeline.name)}};
  Json cron_job = OwnedObject(OwnedResource::kCronJob, pipeline);
  cron_job["spec"] = {{"schedule", schedule},
                      {"timeZone", "UTC"},
                      {"suspend", pipeline.paused},
                      {"concurrencyPolicy", "Forbid"},
                      {"startingDeadlineSeconds", kVerifyStartSeconds},
                      {"successfulJobsHistoryLimit", 1},
                      {"failedJobsHistoryLimit", 3},
                      {"jobTemplate", {{"metadata", {{"labels", labels}}}, {"spec", job}}}};
  return cron_job;
}

Pipeline ParseForCluster(const Json& resource, const Settings& settings) {
  Pipeline pipeline = ParseResource(resource, ClusterNameOf(resource, settings));
  RefuseLocalSecrets(pipeline);
  return pipeline;
}

std::optional<Pipeline> ParseSourceAlone(Json resource, const Settings& settings,
                                         const std::optional<Handover>& handover) {
  // The schema requires tables and brokers, which nothing that looks after a slot reads.
  resource["spec"] = {{"source", ValueAt(resource, {"spec", "source"})},
                      {"nextSource", ValueAt(resource, {"spec", "nextSource"})},
                      {"paused", ValueAt(resource, {"spec", "paused"})},
                      {"tables", {{"include", Json::array({"unused.unused"})}}},
                      {"kafka", {{"brokers", Json::array({"unused.invalid:9092"})}}}};
  const auto parse = [&]() -> std::optional<Pipeline> {
    try {
      return ParseForCluster(resource, settings);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  if (std::optional<Pipeline> both = parse()) return both;
  // A faulty nextSource must not keep the slot from being watched, unless the slot may be there.
  resource["spec"].erase("nextSource");
  std::optional<Pipeline> first = parse();
  const bool was_left =
      first && handover && handover->switched() && handover->from == first->source.address;
  return was_left ? std::nullopt : first;
}

DesiredState BuildOrThrow(const Json& resource, const Settings& settings) {
  Pipeline pipeline = ParseForCluster(resource, settings);
  const std::string manifest =
      RenderManifest(resource, pipeline, ClusterNameOf(resource, settings));
  Json pod = PodTemplate(pipeline, resource.at("spec").value("worker", Json::object()), manifest,
                         settings);
  DesiredState desired{.revision = ManifestRevision(manifest), .pod_template = DigestOf(pod)};
  pod["metadata"]["annotations"][kTemplateAnnotation] = desired.pod_template;
  desired.resources = {{OwnedResource::kAccount, OwnedObject(OwnedResource::kAccount, pipeline)},
                       {OwnedResource::kRole, BuildWorkerRole(pipeline)},
                       {OwnedResource::kBinding, BuildBinding(OwnedResource::kBinding, pipeline)},
                       {OwnedResource::kDeployment, BuildDeployment(pipeline, pod)}};
  if (const std::optional<std::string> schedule = VerifyScheduleOf(resource)) {
    using enum OwnedResource;
    desired.resources.insert({{kVerifyAccount, OwnedObject(kVerifyAccount, pipeline)},
                              {kVerifyRole, BuildVerifyRole(pipeline)},
                              {kVerifyBinding, BuildBinding(kVerifyBinding, pipeline)},
                              {kCronJob, BuildCronJob(pipeline, *schedule, pod)}});
  }
  desired.pipeline = std::move(pipeline);
  return desired;
}

}  // namespace

ObjectKey KeyOfPipeline(const Pipeline& pipeline) {
  return {pipeline.kube_namespace, pipeline.name};
}

std::string ClusterNameOf(const Json& resource, const Settings& settings) {
  // A new clusterName in the chart must not rename the slot of a pipeline that has one.
  const std::optional<Claim> claim = RecordedClaim(resource);
  return claim ? claim->cluster_name : settings.cluster_name;
}

std::optional<std::string> VerifyScheduleOf(const Json& resource) {
  if (!ValueAt(resource, {"spec", "verify", "schedule"}).is_string()) return std::nullopt;
  return kube::TextAt(resource, {"spec", "verify", "schedule"});
}

DesiredState BuildDesiredState(const Json& resource, const Settings& settings,
                               const std::optional<Handover>& handover) {
  DesiredState desired;
  try {
    desired = BuildOrThrow(resource, settings);
  } catch (const Error& error) {
    desired = {.pipeline = ParseSourceAlone(resource, settings, handover), .refusal = error};
  }
  if (!desired.pipeline) return desired;
  if (const Pipeline* idle = FindIdleLog(*desired.pipeline, handover)) desired.idle = *idle;
  desired.on_next_source = IsOnNextSource(*desired.pipeline, handover);
  if (desired.on_next_source) desired.pipeline = Pipeline(*desired.pipeline->next);
  return desired;
}

Json BuildCheckpoint(const ObjectKey& pipeline, bool lost) {
  Json config_map = LabeledObject(OwnedResource::kCheckpoint, pipeline);
  if (lost) MarkCheckpointLost(config_map);
  return config_map;
}

Json BuildCredentials(const Pipeline& pipeline, const std::map<std::string, std::string>& values) {
  Json secret = OwnedObject(OwnedResource::kCredentials, pipeline);
  secret["metadata"]["finalizers"] = Json::array({kFinalizer});
  for (const auto& [key, value] : values) secret["data"][key] = ToBase64(value);
  return secret;
}

Pipeline QualifyHosts(const std::string& own_namespace, Pipeline pipeline) {
  if (pipeline.kube_namespace == own_namespace) return pipeline;
  for (Endpoint& endpoint : pipeline.source.endpoints) {
    if (endpoint.host.find_first_of(".:") != std::string::npos) continue;
    endpoint.host += fmt::format(".{}.svc", pipeline.kube_namespace);
  }
  return pipeline;
}

}  // namespace vastcdc::op
