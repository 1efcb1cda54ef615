#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/handover/side.h"

namespace vastcdc::handover {

// What must hold before a switch. Each call asks the servers, and throws what is in the way. For
// one thread at a time.
class Readiness {
 public:
  // The sides must outlive it.
  explicit Readiness(const Sides& sides) : sides_(sides) {}

  // Makes the next source keep a log, and returns where a stream begins in it.
  [[nodiscard]] Progress FindStart(const WaitContext& wait) const;
  // It logs the differences that do not count, each once.
  void RequireSameMessages(const Checkpoint& stored, const WaitContext& wait);
  void RequireNoWriters(const WaitContext& wait);

  // What a listed subscription of the next side selects, without the tables that were compared
  // last. It asks no server.
  [[nodiscard]] TableSelection LaterTablesOf(const Pipeline& subscription) const;

 private:
  const Sides& sides_;
  std::set<std::string> logged_;
  std::map<std::string, std::vector<TableName>> compared_;  // Of the next source, by subscription.
  // The sessions that were there when the source was first seen read-only, and still are.
  std::optional<std::set<std::string>> older_sessions_;
};

}  // namespace vastcdc::handover
