#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/spec/table_pattern.h"
#include "common/state/progress.h"

// What a pipeline stores, in its checkpoint and in Kafka's state topic. Every later release must
// read what is written here; tests/data/state holds samples of each version.
namespace vastcdc {

// An error or a gap, as it is shown to people.
struct Incident {
  std::string reason;
  std::string message;
  WallTime time;

  friend bool operator==(const Incident&, const Incident&) = default;
};

// A stretch of the log that was not delivered.
struct Gap {
  Incident incident;
  bool open = false;  // It has not been accepted. Some can be seen only for a while.

  friend bool operator==(const Gap&, const Gap&) = default;
};

// A move of the stream from one source to another. The sources go by SourceSpec::address.
struct Handover {
  std::string from;
  std::string to;
  // Until the switch: where the stream will begin on `to`. Afterwards it is the progress.
  std::optional<Progress> start;
  bool released = false;  // `from` keeps no log for the pipeline any more.

  [[nodiscard]] bool switched() const { return !start; }
  friend bool operator==(const Handover&, const Handover&) = default;
};

struct Checkpoint {
  std::uint64_t epoch = 0;  // Raised by each worker that takes over; it fences the one before.
  std::optional<Progress> progress;
  // Set on a checkpoint that replaces one which is known to have held a progress.
  bool lost = false;
  std::optional<Gap> gap;  // The last one.
  // The patterns last put into effect: they tell a table that was asked for from a new one.
  std::optional<TableSelection> selection;
  std::string source_state;  // A JSON object that only the source reads, or nothing.
  // By a digest of each topic's name, the sum of its partitions' end offsets. It never falls unless
  // the topic loses records.
  std::map<std::string, std::int64_t> topic_ends;
  std::optional<Handover> handover;  // The last one.
  bool drained = false;  // The worker has stopped, and has sent nothing past the progress.

  [[nodiscard]] bool has_open_gap() const { return gap && gap->open; }
  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

// The checkpoint's key in its ConfigMap.
inline constexpr const char* kCheckpointKey = "checkpoint.json";

// The parsers throw CheckpointDamaged or CheckpointTooNew, naming `where`.
[[nodiscard]] std::string WriteCheckpoint(const Checkpoint& checkpoint);
[[nodiscard]] Checkpoint ParseCheckpoint(std::string_view text, std::string_view where);
// The definitions seldom change, so they have a record of their own. It is empty if there is none.
[[nodiscard]] std::string WriteStateRecord(const Progress& progress);
// For a progress that has tables.
[[nodiscard]] std::string WriteDefinitionsRecord(const Progress& progress);
// If so, one such record serves both. It does not look at the values.
[[nodiscard]] bool SharesDefinitions(const Progress& a, const Progress& b);
[[nodiscard]] Progress ParseStateRecord(std::string_view text, std::string_view where,
                                        std::string_view definitions = "");

}  // namespace vastcdc
