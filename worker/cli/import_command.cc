#include "worker/cli/import_command.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/cli/commands.h"
#include "worker/format/time_zone.h"
#include "worker/import/canal_import.h"
#include "worker/import/causes.h"
#include "worker/sink/causes.h"

namespace vastcdc::cli {
namespace {

std::string CheckedZone(const std::string& name) {
  std::ignore = TimeZone(name);
  return name;
}

// A wrong zone would shift every timestamp without any error, so there is no default.
std::string AskForZone() {
  for (std::string answer; isatty(STDIN_FILENO) == 1;) {
    std::cerr << "The time zone of Canal's JVM, such as Asia/Shanghai or +08:00: ";
    if (!std::getline(std::cin, answer)) break;
    try {
      return CheckedZone(std::string(Trim(answer)));
    } catch (const Error&) {
      std::cerr << "That is not a known zone.\n";
    }
  }
  throw Error(kTimeZoneNeeded, "Canal's files do not say in which zone it printed timestamps");
}

}  // namespace

int ImportCanal(const ImportArguments& arguments) {
  try {
    std::vector<import::CanalFile> files(arguments.files.size());
    std::ranges::transform(arguments.files, files.begin(), import::ReadCanalFile);
    const auto zone = [&] {
      return arguments.time_zone.empty() ? AskForZone() : CheckedZone(arguments.time_zone);
    };
    const import::Imported imported = import::ImportCanal(
        files, zone, arguments.engine == "mysql" ? Engine::kMysql : Engine::kPostgres);
    WriteAll(STDOUT_FILENO, imported.manifest, "the standard output", kOutputFailed);
    for (const std::string& note : imported.notes) log::Warn("{}", note);
    return 0;
  } catch (const Error& error) {
    log::Write(log::Level::kError, error.what());
    return error.cause() == kOutputFailed ? kExitFailed : kExitBadUsage;
  }
}

}  // namespace vastcdc::cli
