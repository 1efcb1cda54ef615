#include <malloc.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <nlohmann/json.hpp>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/log_format.h"
#include "common/base/signals.h"
#include "common/kube/leader.h"
#include "operator/runtime/manager.h"

namespace vastcdc::op {
namespace {

struct Options {
  Settings settings;
  bool all_namespaces = false;
  std::string kubeconfig;
  std::string lease = "vastcdc-operator";
  std::string log_level = "info";
  std::string metrics_address;
};

void DefineFlags(CLI::App& app, Options& options) {
  Settings& settings = options.settings;
  app.set_version_flag("--version", VASTCDC_VERSION);
  app.footer(
      "The Helm chart runs this for you. Example, from outside the cluster:\n"
      "  vastcdc-operator --kubeconfig ~/.kube/config --namespace shop \\\n"
      "    --worker-image registry.example.internal/data/vastcdc:" VASTCDC_VERSION);
  auto* listed = app.add_option("--namespace", settings.namespaces,
                                "A namespace to serve; by default, the operator's own");
  app.add_flag("--all-namespaces", options.all_namespaces, "Serve every namespace")
      ->excludes(listed);
  app.add_option("--role-binding", settings.role_binding,
                 "The operator's RoleBinding in the namespaces that are not its own");
  app.add_option("--cluster-name", settings.cluster_name,
                 "Enters derived names, so that clusters can share a database and a Kafka");
  app.add_option("--worker-image", settings.worker_image, "The image of the workers")->required();
  app.add_option("--worker-pull-policy", settings.worker_pull_policy, "Its imagePullPolicy")
      ->check(CLI::IsMember({"Always", "IfNotPresent", "Never"}));
  app.add_option("--worker-pull-secret", settings.worker_pull_secrets, "A Secret to pull it with");
  app.add_option("--worker-resources", settings.worker_resources,
                 "Requests and limits as JSON, for a pipeline that names none")
      ->check([](const std::string& text) {
        const bool valid = nlohmann::json::parse(text, nullptr, false).is_object();
        return std::string(valid ? "" : "must be a JSON object");
      });
  app.add_option("--lease", options.lease, "The Lease by which replicas elect a leader");
  app.add_option("--kubeconfig", options.kubeconfig, "For running outside the cluster");
  app.add_option("--log-level", options.log_level, "The least severe messages that are logged")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  app.add_option_function<std::string>("--log-format", log::SetFormat, log::kFormatHelp)
      ->check(CLI::IsMember({"auto", "text", "json"}));
  app.add_option("--metrics-address", options.metrics_address, metrics::kAddressHelp);
}

int Serve(Options options) {
  HoldSignals();
  std::stop_source shutdown;
  std::stop_source campaign;
  std::atomic<bool> leading = false;
  // A leader keeps its lease until the manager has finished.
  const SignalWatch signals([&] {
    shutdown.request_stop();
    if (!leading) campaign.request_stop();
  });

  kube::Client client(kube::LoadConfig(options.kubeconfig));
  Settings& settings = options.settings;
  settings.own_namespace = client.default_namespace();
  if (options.all_namespaces) settings.namespaces = {""};
  if (settings.namespaces.empty()) settings.namespaces = {settings.own_namespace};

  Monitor monitor(shutdown.get_token());
  std::optional<metrics::Server> server;
  if (!options.metrics_address.empty()) server.emplace(options.metrics_address, monitor);

  // In a pod that is its name, so a restarted container has its lease back at once.
  const std::string identity =
      GetEnv("POD_NAME")
          .value_or(fmt::format("{}-{}", getpid(), WallNow().time_since_epoch().count()));
  const kube::Election election{{settings.own_namespace, options.lease}, identity};
  log::Info("version {}, waiting for the lease {}", VASTCDC_VERSION, election.lease.ToString());
  const bool kept =
      kube::RunAsLeader(client, election, campaign.get_token(), [&](const std::stop_token& term) {
        leading = true;
        log::Info("leading as {}", identity);
        RunManager(client, settings, monitor, term, shutdown.get_token());
      });
  if (!kept) log::Write(log::Level::kError, "lost the lease; exiting, to start again as a standby");
  return kept ? 0 : 1;
}

}  // namespace
}  // namespace vastcdc::op

int main(int argc, char** argv) {
  using namespace vastcdc;
  try {
    op::Options options;
    CLI::App app("Runs the CdcPipelines of a Kubernetes cluster.", "vastcdc-operator");
    op::DefineFlags(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    log::SetLevel(options.log_level);
    std::signal(SIGPIPE, SIG_IGN);
    // Dozens of threads that mostly sleep would each keep a heap of their own.
    mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): there is one thread so far.
    return op::Serve(std::move(options));
  } catch (const std::exception& error) {
    log::Write(log::Level::kError, error.what());
    return 1;
  }
}
