#include "worker/import/source_section.h"

#include <re2/re2.h>

#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "worker/import/causes.h"
#include "worker/import/stream_start.h"

namespace vastcdc::import {
namespace {

constexpr int kMysqlPort = 3306;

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

void RequireOneServer(std::vector<Instance>& instances) {
  const Instance* first = nullptr;
  std::string server;
  for (Instance& one : instances) {
    std::string address = LowerAscii(one.settings.Text(MasterKey("address")).value_or(""));
    if (address.empty()) continue;
    if (!RE2::PartialMatch(address, R"(:\d+$)")) address += fmt::format(":{}", kMysqlPort);
    if (first == nullptr) {
      first = &one;
      server = address;
    }
    if (address == server) continue;
    throw Error(kCanalFileUnusable,
                "{} reads {} and {} reads {}, and a pipeline has one source. Import the instances "
                "of each server by themselves",
                first->path(), server, one.path(), address);
  }
}

}  // namespace

Fields SourceSection(std::vector<Instance>& instances, const std::string& name, Engine engine,
                     Comments& comments) {
  if (instances.size() > 1) RequireOneServer(instances);
  const bool keeps_mysql = engine == Engine::kMysql;
  Fields source;
  for (auto& [settings, cursor] : instances) {
    if (cursor && !keeps_mysql) {
      throw Error(kCanalFileUnusable, "{} is a place in MySQL's binlog, and needs --engine mysql",
                  cursor->path);
    }
    const Fields own =
        keeps_mysql ? CanalsServer(settings, comments) : NewDatabase(settings, comments);
    if (source.is_null()) source = own;
    if (own["user"] == source["user"]) continue;
    settings.Note(
        "canal.instance.dbUsername",
        fmt::format("is not source.user. {} now needs the rights to this instance's tables too",
                    source["user"].get<std::string>()));
  }
  source["password"]["secretKeyRef"] = {{"name", name + "-db"}, {"key", "password"}};
  if (!keeps_mysql) return source;
  if (Fields start = StreamStart(instances); !start.is_null()) source["startAt"] = std::move(start);
  return source;
}

}  // namespace vastcdc::import
