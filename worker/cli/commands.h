#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/metrics/server.h"
#include "common/spec/table_pattern.h"

namespace vastcdc::cli {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadUsage = 2;
inline constexpr int kExitNoMatch = 3;         // Of `tail`.
inline constexpr int kExitNeedsAttention = 3;  // This and the next: of `status`.
inline constexpr int kExitStateUnknown = 4;

struct TailArguments {
  std::string table;
  std::vector<std::string> keys;
  std::string since;
  std::optional<std::uint64_t> last;
  bool follow = false;
};

struct Arguments {
  std::string manifest;
  std::string state_dir;
  std::string config_map;
  std::string secrets_dir;
  std::string cluster_name;
  std::string metrics_address;
  std::string summary_file;
  std::string subscription;
  std::int64_t stuck_after_seconds = metrics::kStuckAfter / 1s;
  bool to_stdout = false;
  bool exit_when_caught_up = false;
  bool json = false;
  bool requirements = false;
  bool fix_handover = false;
  bool next_source = false;
  std::string server = "vastbase";
  TailArguments tail;
};

// As in a manifest, or a table's name alone.
[[nodiscard]] std::optional<TablePattern> ParseTableOption(const std::string& text);

// Each returns the exit status.
[[nodiscard]] int Run(const Arguments& arguments);
[[nodiscard]] int Check(const Arguments& arguments);
[[nodiscard]] int Verify(const Arguments& arguments);
[[nodiscard]] int Status(const Arguments& arguments);
[[nodiscard]] int Tail(const Arguments& arguments);
[[nodiscard]] int Drop(const Arguments& arguments);
[[nodiscard]] int PrintText(const std::string& text);

}  // namespace vastcdc::cli
