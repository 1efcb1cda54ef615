#include "common/spec/engine_fields.h"

#include <cctz/time_zone.h>

#include <nlohmann/json.hpp>

#include "common/base/text.h"

namespace vastcdc {
namespace {

StartAt ReadStartAt(const nlohmann::json& start, const std::string& path,
                    std::vector<FieldProblem>& problems) {
  StartAt read{start.value("gtid", ""), start.value("file", ""),
               start.value<std::uint64_t>("position", 0)};
  const bool has_file = start.contains("file");
  if (has_file != start.contains("position") || start.size() != (has_file ? 2 : 1)) {
    problems.push_back({path, "must have gtid, or file and position, or time."});
  }
  if (start.contains("time") &&
      !cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", start["time"].get<std::string>(),
                   cctz::utc_time_zone(), &read.time.emplace())) {
    problems.push_back({path + ".time", "is no time of the calendar."});
  }
  return read;
}

}  // namespace

void ReadEngineFields(const nlohmann::json& source, const std::string& path, SourceSpec& read,
                      std::vector<FieldProblem>& problems) {
  const auto refuse = [&](bool is_there, const char* field, const char* text) {
    if (is_there) problems.push_back({path + "." + field, text});
  };
  if (read.engine == Engine::kPostgres) {
    refuse(!source.contains("database"), "database", "is required. Add it.");
    for (const char* field : {"serverId", "startAt"}) {
      refuse(source.contains(field), field, "is only for the engine mysql.");
    }
    return;
  }
  constexpr const char* kNotForMysql = "does not apply to the engine mysql. Remove it.";
  refuse(source.contains("database"), "database",
         "does not apply to the engine mysql. Name the database in tables.include, as in shop.*.");
  for (const char* field : {"replicationPort", "encoding", "parallelDecoders", "resyncAfterDdl"}) {
    refuse(source.contains(field), field, kNotForMysql);
  }
  refuse(read.plugin != "pgoutput", "plugin", kNotForMysql);
  refuse(source["publication"].contains("name"), "publication", kNotForMysql);
  refuse(source["slot"].contains("name"), "slot.name", kNotForMysql);
  refuse(!read.slot.manage, "slot.manage", kNotForMysql);
  refuse(read.slot.wal_limit.has_value(), "slot.walLimit", kNotForMysql);
  refuse(read.tls_mode == "verify-ca", "tls.mode",
         "cannot be verify-ca with the engine mysql. Use verify-full, or require.");
  // People number their servers from the other end.
  read.server_id = source.value("serverId", ShortDigest(read.slot.name) | 1U << 31U);
  if (source.contains("startAt")) {
    read.start_at = ReadStartAt(source["startAt"], path + ".startAt", problems);
  }
}

}  // namespace vastcdc
