#include "common/db/mysql/admin/binlog.h"

#include <charconv>

#include "common/base/text.h"
#include "common/db/mysql/causes.h"

namespace vastcdc::mysql {
namespace {

FilePosition FilePositionOf(const Row& row) {
  return {row.at(0), ParseInteger<std::uint64_t>(row.at(1)).value_or(0)};
}

}  // namespace

BinlogStatus ReadBinlogStatus(Connection& session, const Server& server) {
  const bool is_renamed = !server.is_mariadb() && server.version() >= 80200;
  const Rows rows = session.Query(is_renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
  if (rows.empty()) throw Error(kBinlogIncomplete, "log_bin is off");
  const Row& row = rows.front();
  return {FilePositionOf(row), row.at(2), row.at(3), server.is_mariadb() ? "" : row.at(4)};
}

std::vector<FilePosition> ListBinlogFiles(Connection& session) {
  std::vector<FilePosition> files;
  for (const Row& row : session.Query("SHOW BINARY LOGS")) files.push_back(FilePositionOf(row));
  return files;
}

std::optional<std::chrono::seconds> ReadRetention(Connection& session, const Server& server) {
  // They can have changed since the login.
  const auto read = [&](const std::string& name) {
    return server.Setting(name).empty() ? "" : session.QueryValue("SELECT @@global." + name);
  };
  const auto number = [&](const char* name) {
    const std::string text = read(name);
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  };
  double seconds = number("binlog_expire_logs_seconds");
  if (seconds == 0) seconds = number("expire_logs_days") * 86400;
  if (seconds == 0 || read("binlog_expire_logs_auto_purge") == "0") return std::nullopt;
  return std::chrono::seconds(static_cast<std::int64_t>(seconds));
}

SourceIdentity IdentityOf(const SourceSpec& source) {
  return {"mysql", {{"reader", source.slot.name}}};
}

bool IsLocked(Connection& session, const SourceSpec& source) {
  return !session.QueryValue(fmt::format("SELECT IS_USED_LOCK({})", TextLiteral(source.slot.name)))
              .empty();
}

void Lock(Connection& session, const SourceSpec& source) {
  if (session.QueryValue(fmt::format("SELECT GET_LOCK({}, 0)", TextLiteral(source.slot.name))) !=
      "1") {
    throw LockedError();
  }
}

Error LockedError() { return {kBinlogBusy, "another worker of this pipeline reads the binlog"}; }

}  // namespace vastcdc::mysql
