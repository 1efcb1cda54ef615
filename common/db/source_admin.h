#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "common/base/checklist.h"
#include "common/base/table_name.h"
#include "common/state/checkpoint.h"

namespace vastcdc::db {

struct Activity;

// The log that the server keeps for a pipeline.
struct LogRetention {
  bool exists = false;
  bool usable = false;  // It exists, and the server has removed no part that is still needed.
  std::uint64_t bytes = 0;
};

enum class PublicationState {
  kNotOurs,  // The source needs none, or a DBA looks after it.
  kMissing,  // The pipeline should make one, and has none.
  kOwned,
};

// What can still write to a source.
struct WriteAccess {
  std::string why_open;  // Why a new session can, and how to stop that. Empty if it cannot.
  std::set<std::string> sessions;  // Others' sessions, which keep the access that they began with.
};

// All that is done in one pipeline's database besides streaming and copying. One session, for one
// thread at a time. A call that changes something can be repeated after a crash at any point.
class SourceAdmin {
 public:
  virtual ~SourceAdmin() = default;

  // For messages, such as "PostgreSQL".
  [[nodiscard]] virtual std::string product() const = 0;
  [[nodiscard]] virtual SourceIdentity Identify() = 0;
  // Those that the manifest's patterns cover, whether or not they can be captured.
  [[nodiscard]] virtual std::set<TableName> ListSelected() = 0;
  [[nodiscard]] virtual PublicationState FindPublication() = 0;

  // Throws if the server's settings rule out streaming, or would make commits wait for us.
  virtual void CheckServer() = 0;
  // Adds to `list` all that the pipeline needs of the server, and returns the selected tables. It
  // changes nothing.
  virtual std::map<TableId, TableName> Check(Checklist& list, const Checkpoint& stored) = 0;
  // Makes the server keep a log of the selected tables. Only for a stream that has not begun.
  virtual void Provision() = 0;

  // As it was when this session began, or later.
  [[nodiscard]] virtual WriteAccess FindWriteAccess() = 0;

  [[nodiscard]] virtual LogRetention Retention() = 0;
  // It can take a second.
  [[nodiscard]] virtual Activity ReadActivity() = 0;
  // Throws SlotBusy if somebody still reads the log after `timeout`.
  virtual void RequireIdle(Duration timeout) = 0;

  // Frees the log, whoever manages it. This and the next throw SlotBusy while it is read.
  virtual void DropLog() = 0;
  // Drops what the pipeline manages.
  virtual void Drop(bool keep_publication) = 0;
};

}  // namespace vastcdc::db
