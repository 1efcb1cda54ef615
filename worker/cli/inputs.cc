#include "worker/cli/inputs.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/spec/causes.h"
#include "common/state/source_in_effect.h"
#include "worker/checkpoint/causes.h"
#include "worker/checkpoint/config_map_backend.h"
#include "worker/checkpoint/file_backend.h"
#include "worker/format/causes.h"

namespace vastcdc::cli {

std::string StateDir(const Arguments& arguments) {
  if (!arguments.state_dir.empty()) return arguments.state_dir;
  if (const std::string base = GetEnv("XDG_STATE_HOME").value_or(""); !base.empty()) {
    return base + "/vastcdc";
  }
  if (const std::string home = GetEnv("HOME").value_or(""); !home.empty()) {
    return home + "/.local/state/vastcdc";
  }
  throw Error(kStateDirUnusable, "neither XDG_STATE_HOME nor HOME is set");
}

Inputs::Inputs(const Arguments& arguments)
    : ManifestFile(LoadManifest(arguments.manifest, arguments.secrets_dir, arguments.cluster_name)),
      api(arguments.config_map.empty() ? nullptr
                                       : std::make_unique<kube::Client>(kube::LoadConfig())),
      sources(pipeline, secrets, arguments.to_stdout) {
  log::SetLevel(pipeline.log_level);
}

std::unique_ptr<CheckpointBackend> Inputs::OpenBackend(const Arguments& arguments) const {
  if (api) return OpenConfigMapBackend(*api, {pipeline.kube_namespace, arguments.config_map});
  return OpenFileBackend(StateDir(arguments), FileName());
}

CheckpointStore Inputs::Peek(const Arguments& arguments) const {
  return CheckpointStore(api ? OpenBackend(arguments)
                             : PeekFileBackend(StateDir(arguments), FileName()));
}

std::string Inputs::FileName() const {
  return fmt::format("{}.{}.json", pipeline.kube_namespace, pipeline.name);
}

std::string Inputs::CheckpointPath(const Arguments& arguments) const {
  return StateDir(arguments) + "/" + FileName();
}

OneSource& Inputs::InEffect(CheckpointStore& store) {
  const bool on_next = sources.next && IsOnNextSource(pipeline, store.Load().handover);
  return on_next ? *sources.next : sources.first;
}

const handover::Sides& Inputs::SidesBeforeHandover(CheckpointStore& store) {
  if (!sources.sides) throw Error(kInvalidManifest, "spec.nextSource: is required. Add it.");
  if (&InEffect(store) == &sources.first) return *sources.sides;
  throw Error(kInvalidManifest,
              "spec.nextSource: is in effect already. Move it to spec.source, and name another.");
}

int ExitStatusOf(const std::function<int()>& command) {
  try {
    return command();
  } catch (const Error& error) {
    log::Write(log::Level::kError, error.what());
    const Cause& cause = error.cause();
    const bool in_manifest = cause == kInvalidManifest || cause == kSecretUnreadable ||
                             cause == kUnknownTimeZone || cause == kUnknownSubscription;
    return in_manifest ? kExitBadUsage : kExitFailed;
  }
}

}  // namespace vastcdc::cli
