#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/kube/client.h"
#include "worker/checkpoint/store.h"
#include "worker/cli/commands.h"
#include "worker/cli/manifest_file.h"
#include "worker/cli/sources.h"

namespace vastcdc::cli {

[[nodiscard]] std::string StateDir(const Arguments& arguments);

// What every command starts from.
struct Inputs : ManifestFile {
  explicit Inputs(const Arguments& arguments);

  // It makes the state folder if there is none.
  [[nodiscard]] std::unique_ptr<CheckpointBackend> OpenBackend(const Arguments& arguments) const;
  // For the commands that change nothing.
  [[nodiscard]] CheckpointStore Peek(const Arguments& arguments) const;
  [[nodiscard]] std::string FileName() const;
  [[nodiscard]] std::string CheckpointPath(const Arguments& arguments) const;

  [[nodiscard]] OneSource& InEffect(CheckpointStore& store);
  // Throws unless a Handover is still to come.
  [[nodiscard]] const handover::Sides& SidesBeforeHandover(CheckpointStore& store);

  std::unique_ptr<kube::Client> api;
  Sources sources;
};

// Logs an Error that the command throws.
[[nodiscard]] int ExitStatusOf(const std::function<int()>& command);

}  // namespace vastcdc::cli
