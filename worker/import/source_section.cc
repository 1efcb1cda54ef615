#include "worker/import/source_section.h"

#include <fmt/chrono.h>
#include <re2/re2.h>

#include <algorithm>
#include <ctime>

#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "worker/import/causes.h"
#include "worker/import/cursor.h"

namespace vastcdc::import {
namespace {

constexpr int kMysqlPort = 3306;
constexpr std::int64_t kFirstEvent = 4;
constexpr std::int64_t kLastMillisecond = 253'402'300'799'999;  // Of the year 9999.

std::string MasterKey(std::string_view name) {
  return fmt::format("canal.instance.master.{}", name);
}

Fields NewDatabase(Settings& settings, Comments& comments) {
  for (const char* part : {"journal.name", "position", "timestamp", "gtid"}) {
    if (!settings.Text(MasterKey(part))) continue;
    settings.Note(MasterKey(part), "has no counterpart: the stream starts where its slot is made");
  }
  if (settings.Flag("canal.instance.gtidon", false)) {
    settings.Note("canal.instance.gtidon", "has no counterpart: gtid is always empty");
  }
  comments["/spec/source"] = "The new database, of which Canal's files say nothing.";
  return {
      {"host", kPlaceholder}, {"port", 5432}, {"database", kPlaceholder}, {"user", kPlaceholder}};
}

Fields CanalsServer(Settings& settings, Comments& comments) {
  static const RE2 form(R"((?:\[([^\]]+)\]|([^:\[\]]+))(?::(\d{1,5}))?)");
  const std::string key = MasterKey("address");
  std::string bracketed;
  std::string host;
  std::string port;
  if (!RE2::FullMatch(settings.Text(key).value_or(""), form, &bracketed, &host, &port)) {
    settings.Note(key, "is not set, or is not host:port");
    host = kPlaceholder;
  }
  if (settings.Text("canal.instance.standby.address")) {
    settings.Note("canal.instance.standby.address",
                  "has no counterpart. If Canal has switched to it, it must be source.host");
  }
  comments["/spec/source"] = "Canal's server. Ask vastcdc check which rights the account lacks.";
  return {{"engine", "mysql"},
          {"host", bracketed + host},
          {"port", ParseInteger<int>(port).value_or(kMysqlPort)},
          {"user", settings.Text("canal.instance.dbUsername").value_or(std::string(kPlaceholder))}};
}

CanalPosition ConfiguredPosition(Settings& settings) {
  return {settings.Text(MasterKey("journal.name")).value_or(""),
          settings.LongNumber(MasterKey("position")).value_or(0),
          settings.LongNumber(MasterKey("timestamp")).value_or(0),
          settings.Text(MasterKey("gtid")).value_or("")};
}

// With Canal's order of preference. Null if it names no place.
Fields StartAtOf(const CanalPosition& at, bool by_gtids) {
  if (by_gtids && !at.gtid.empty()) return {{"gtid", at.gtid}};
  if (!at.file.empty() && (at.position > 0 || at.milliseconds <= 0)) {
    return {{"file", at.file}, {"position", std::max(at.position, kFirstEvent)}};
  }
  if (at.milliseconds <= 0) return nullptr;
  const std::time_t seconds = std::min(at.milliseconds, kLastMillisecond) / 1000;
  return {{"time", fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(seconds))}};
}

void AddStart(Fields& source, Settings& settings, const std::optional<CanalFile>& cursor) {
  const Fields start = StartAtOf(cursor ? ReadCursor(*cursor) : ConfiguredPosition(settings),
                                 settings.Flag("canal.instance.gtidon", false));
  if (!start.is_null()) source["startAt"] = start;
  if (cursor && start.is_null()) {
    throw Error(kCanalFileUnusable, "the cursor in {} names no place in the binlog", cursor->path);
  }
  if (cursor) return;
  settings.Note("meta.dat",
                start.is_null()
                    ? "was not named, so the stream begins at the end of the binlog. What is "
                      "written between Canal's stop and that moment is not sent"
                    : "was not named, so source.startAt is where Canal first began. What Canal "
                      "has sent since then is sent again");
}

}  // namespace

Fields SourceSection(Settings& settings, const std::string& name, Engine engine,
                     const std::optional<CanalFile>& cursor, Comments& comments) {
  const bool keeps_mysql = engine == Engine::kMysql;
  if (cursor && !keeps_mysql) {
    throw Error(kCanalFileUnusable, "{} is a place in MySQL's binlog, and needs --engine mysql",
                cursor->path);
  }
  Fields source = keeps_mysql ? CanalsServer(settings, comments) : NewDatabase(settings, comments);
  source["password"]["secretKeyRef"] = {{"name", name + "-db"}, {"key", "password"}};
  if (keeps_mysql) AddStart(source, settings, cursor);
  return source;
}

}  // namespace vastcdc::import
