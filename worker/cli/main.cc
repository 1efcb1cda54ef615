#include <CLI/CLI.hpp>
#include <csignal>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/log_format.h"
#include "worker/cli/allocator.h"
#include "worker/cli/commands.h"
#include "worker/cli/completion.h"
#include "worker/cli/import_command.h"
#include "worker/sink/kafka/login/kerberos.h"
#include "worker/tail/since.h"

namespace vastcdc::cli {
namespace {

void AddCommonOptions(CLI::App& command, Arguments& arguments) {
  command.add_option("-f,--file", arguments.manifest, "The CdcPipeline manifest")
      ->type_name("FILE")
      ->required();
  CLI::Option* state_dir =
      command
          .add_option("--state-dir", arguments.state_dir,
                      "The folder of the checkpoint file (default: ~/.local/state/vastcdc)")
          ->type_name("DIR");
  command
      .add_option("--checkpoint-configmap", arguments.config_map,
                  "Keep the checkpoint in this ConfigMap of the manifest's namespace")
      ->type_name("NAME")
      ->excludes(state_dir);
  command
      .add_option(
          "--secrets-dir", arguments.secrets_dir,
          "Where a secretKeyRef is read, as DIR/NAME/KEY, ahead of the manifest's own Secrets")
      ->type_name("DIR");
  command
      .add_option("--cluster-name", arguments.cluster_name,
                  "The chart's clusterName, for a pipeline that an operator runs")
      ->type_name("NAME");
  command.add_option_function<std::string>("--log-format", log::SetFormat, log::kFormatHelp)
      ->check(CLI::IsMember({"auto", "text", "json"}));
}

CLI::App* AddRun(CLI::App& app, Arguments& arguments) {
  CLI::App* run = app.add_subcommand("run", "Stream a pipeline's changes");
  AddCommonOptions(*run, arguments);
  run->add_flag("--stdout", arguments.to_stdout,
                "Print the records instead of sending them to Kafka; they count as delivered");
  run->add_flag("--exit-when-caught-up", arguments.exit_when_caught_up,
                "Stop once all that was committed before the start is delivered");
  run->add_option("--metrics-address", arguments.metrics_address, metrics::kAddressHelp)
      ->type_name("ADDRESS");
  run->add_option("--stuck-after", arguments.stuck_after_seconds,
                  "/healthz fails once the pipeline has made no turn for this long")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(1, 86'400));
  run->footer(R"(SIGTERM drains the stream and stops. SIGHUP reloads the manifest.

Examples:
  vastcdc run -f shop.yaml
  vastcdc run -f shop.yaml --secrets-dir /run/secrets --metrics-address :9464
  vastcdc run -f trial.yaml --stdout --exit-when-caught-up)");
  return run;
}

CLI::App* AddCheck(CLI::App& app, Arguments& arguments) {
  CLI::App* check = app.add_subcommand(
      "check", "Test the database and Kafka, and print the fix for what is not ready");
  AddCommonOptions(*check, arguments);
  CLI::Option* json = check->add_flag("--json", arguments.json, "Print the result as JSON");
  CLI::Option* requirements =
      check->add_flag("--requirements", arguments.requirements,
                      "Connect to nothing, and print what to ask of the two administrators");
  check->add_option("--server", arguments.server, "The kind of database, for --requirements")
      ->check(CLI::IsMember({"vastbase", "opengauss", "postgresql"}))
      ->capture_default_str()
      ->needs(requirements);
  check
      ->add_flag("--fix-handover", arguments.fix_handover,
                 "Print the manifest with the renames and types that nextSource needs")
      ->excludes(requirements, json);
  check->footer(R"(Examples:
  vastcdc check -f shop.yaml
  vastcdc check -f shop.yaml --fix-handover > fixed.yaml
  vastcdc check -f shop.yaml --requirements --server opengauss > tickets.txt)");
  return check;
}

CLI::App* AddVerify(CLI::App& app, Arguments& arguments) {
  CLI::App* verify = app.add_subcommand("verify", "Compare the topics with the tables");
  AddCommonOptions(*verify, arguments);
  verify->add_flag("--json", arguments.json, "Print the result as JSON");
  CLI::Option* next_source = verify->add_flag(
      "--next-source", arguments.next_source,
      "Compare the tables with those of nextSource instead, as messages show them");
  verify
      ->add_option("--subscription", arguments.subscription,
                   "Compare only this subscription's topics")
      ->type_name("NAME")
      ->excludes(next_source);
  verify
      ->add_option("--summary", arguments.summary_file,
                   "Also write the totals or the error to this file, as JSON without keys")
      ->type_name("FILE");
  verify->footer(R"(Examples:
  vastcdc verify -f shop.yaml
  vastcdc verify -f shop.yaml --json > verdict.json)");
  return verify;
}

CLI::App* AddStatus(CLI::App& app, Arguments& arguments) {
  CLI::App* status =
      app.add_subcommand("status", "Show how a pipeline is doing, and what holds it up");
  AddCommonOptions(*status, arguments);
  status->add_flag("--json", arguments.json, "Print the result as JSON");
  status->footer(
      R"(Exit status: 0 streaming, 1 not streaming, 3 streaming with a problem, 4 not known.

Examples:
  vastcdc status -f shop.yaml
  kubectl get cdc shop -o yaml | vastcdc status -f /dev/stdin --json)");
  return status;
}

CLI::App* AddTail(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("tail", "Print the changes that the topics hold");
  AddCommonOptions(*command, arguments);
  TailArguments& given = arguments.tail;
  command->add_option("--subscription", arguments.subscription, "Only this subscription's topics")
      ->type_name("NAME");
  command->add_option("--table", given.table, "Only these tables, such as public.orders or log_*")
      ->type_name("PATTERN")
      ->check([](const std::string& text) {
        return ParseTableOption(text) ? "" : "write schema.table or table, with * for any text";
      });
  command
      ->add_option("--key", given.keys, "Only this row, such as 1234, id=1234 or tenant=7,id=1234")
      ->type_name("KEY")
      ->allow_extra_args(false);
  command->add_option("--since", given.since, "Only what was sent since then, such as 2h")
      ->type_name("WHEN")
      ->check([](const std::string& text) {
        return tail::ParseSince(text, WallNow())
                   ? ""
                   : "write a duration such as 90s, 30m, 2h or 1d, or a time with its offset, "
                     "such as 2025-03-01T09:00+08:00";
      });
  command
      ->add_option_function<std::uint32_t>(
          "-n,--last", [&](std::uint32_t count) { given.last = count; },
          "Only the latest so many (default: 10, or all with --key or --since)")
      ->type_name("COUNT");
  command->add_flag("--follow", given.follow, "Go on printing changes as they arrive");
  command->add_flag("--json", arguments.json, "Print one JSON object a line");
  command->footer(R"(Exit status: 3 if no change matched.

Examples:
  vastcdc tail -f shop.yaml
  vastcdc tail -f shop.yaml --subscription partner-a --table orders --key 1234
  vastcdc tail -f shop.yaml --since 2h --follow --json)");
  return command;
}

void AddDrop(CLI::App& app, Arguments& arguments) {
  CLI::App* drop =
      app.add_subcommand("drop", "Remove the slot, the checkpoint and any publication");
  AddCommonOptions(*drop, arguments);
  drop->footer(R"(Examples:
  vastcdc drop -f shop.yaml
  vastcdc drop -f shop.yaml --state-dir /var/lib/vastcdc)");
}

CLI::App* AddImport(CLI::App& app, ImportArguments& arguments) {
  CLI::App* command =
      app.add_subcommand("import-canal", "Print a manifest that behaves as Canal's instances did");
  command
      ->add_option("files", arguments.files,
                   "canal.properties, and each instance's instance.properties and meta.dat")
      ->type_name("FILE")
      ->required();
  command
      ->add_option("--time-zone", arguments.time_zone,
                   "The zone of Canal's JVM, such as Asia/Shanghai; a terminal is asked for it")
      ->type_name("ZONE");
  command
      ->add_option("--engine", arguments.engine,
                   "mysql keeps Canal's source, and goes on from meta.dat; the default is postgres")
      ->check(CLI::IsMember({"postgres", "mysql"}));
  command->footer(R"(Examples:
  vastcdc import-canal conf/canal.properties conf/shop/instance.properties \
    --time-zone Asia/Shanghai > shop.yaml
  vastcdc import-canal conf/canal.properties conf/shop/instance.properties \
    conf/shop/meta.dat --engine mysql --time-zone Asia/Shanghai > shop.yaml
  vastcdc import-canal conf/canal.properties conf/*/instance.properties \
    --time-zone Asia/Shanghai > partners.yaml    # a subscription for each instance)");
  return command;
}

CLI::App* AddCompletion(CLI::App& app, std::string& shell) {
  CLI::App* command = app.add_subcommand("completion", "Print a shell's completion script");
  command->add_option("shell", shell, "The shell")
      ->check(CLI::IsMember({"bash", "zsh"}))
      ->required();
  command->footer(R"(Examples:
  source <(vastcdc completion bash)    # in ~/.bashrc
  source <(vastcdc completion zsh)     # in ~/.zshrc, after compinit)");
  return command;
}

int Main(int argc, char** argv) {
  CLI::App app("Streams the row changes of VastBase, openGauss and PostgreSQL into Kafka.",
               "vastcdc");
  app.set_version_flag("--version", VASTCDC_VERSION);
  app.require_subcommand(1);
  Arguments arguments;

  const CLI::App* run = AddRun(app, arguments);
  const CLI::App* check = AddCheck(app, arguments);
  const CLI::App* verify = AddVerify(app, arguments);
  const CLI::App* status = AddStatus(app, arguments);
  const CLI::App* tail = AddTail(app, arguments);
  AddDrop(app, arguments);
  ImportArguments import_arguments;
  const CLI::App* import_canal = AddImport(app, import_arguments);
  std::string shell;
  const CLI::App* completion = AddCompletion(app, shell);
  // Set last, or the commands would inherit it.
  app.footer(R"(Examples:
  vastcdc check -f shop.yaml    # what is not ready, and how to fix it
  vastcdc run -f shop.yaml
  vastcdc status -f shop.yaml   # why is it behind?
  vastcdc run --help)");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitBadUsage;
  }
  if (completion->parsed()) {
    return PrintText(shell == "bash" ? BashCompletion(app) : ZshCompletion(app));
  }
  if (import_canal->parsed()) return ImportCanal(import_arguments);
  if (run->parsed()) return Run(arguments);
  if (check->parsed()) return Check(arguments);
  if (status->parsed()) return Status(arguments);
  if (tail->parsed()) return Tail(arguments);
  return verify->parsed() ? Verify(arguments) : Drop(arguments);
}

}  // namespace
}  // namespace vastcdc::cli

int main(int argc, char** argv) {
  using namespace vastcdc;
  std::signal(SIGPIPE, SIG_IGN);  // NOLINT(concurrency-mt-unsafe): there is one thread yet.
  cli::TuneAllocator();
  try {
    kafka::PrepareForKerberos();
    return cli::Main(argc, argv);
  } catch (const std::exception& error) {
    log::Write(log::Level::kError, Error(kInternalError, "{}", error.what()).what());
    return cli::kExitFailed;
  }
}
