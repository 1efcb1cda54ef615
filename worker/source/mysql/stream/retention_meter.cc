#include "worker/source/mysql/stream/retention_meter.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/causes.h"
#include "worker/source/mysql/stream/starting.h"

namespace vastcdc::mysql {
namespace {

std::chrono::seconds ReadClosingTime(const Database& database, const std::string& file,
                                     const WaitContext& wait) try {
  const std::vector<FilePosition> files = ListBinlogFiles(*database.session);
  const auto found = std::ranges::find(files, file, &FilePosition::file);
  if (files.end() - found < 2) return {};
  return std::chrono::seconds(ProbeFile(*database.server, std::next(found)->file, wait).file_time);
} catch (const Error& error) {
  if (error.cause() != db::kSlotLost) throw;
  return {};
}

}  // namespace

std::optional<std::chrono::seconds> RetentionMeter::TimeLeft(const Database& database,
                                                             const Offset& stored,
                                                             const WaitContext& wait) {
  if (stored.token.empty()) return std::nullopt;
  Connection& session = *database.session;
  const std::optional<std::chrono::seconds> kept = ReadRetention(session, *database.server);
  const Place place = Place::Parse(stored.token);
  const std::string& file = (place.prepared ? place.prepared->at : place.at).file;
  if (!kept || file == ReadBinlogStatus(session, *database.server).end.file) return kept;
  if (file != file_) {
    closed_at_ = ReadClosingTime(database, file, wait);
    file_ = file;
  }
  const std::chrono::seconds now(
      ParseInteger<std::int64_t>(session.QueryValue("SELECT UNIX_TIMESTAMP()")).value_or(0));
  return std::clamp(closed_at_ + *kept - now, std::chrono::seconds(0), *kept);
}

}  // namespace vastcdc::mysql
