#include "worker/source/mysql/stream/starting.h"

#include <algorithm>
#include <ranges>

#include "common/db/causes.h"
#include "worker/source/causes.h"
#include "worker/source/mysql/decoding/fields.h"
#include "worker/source/mysql/stream/dump.h"
#include "worker/source/mysql/stream/place_follower.h"
#include "worker/source/mysql/stream/statement_reader.h"

namespace vastcdc::mysql {
namespace {

using enum Place::Seek;

// The beginning of the file in which a dump from there begins.
Place ProbeDump(const Server& server, const Place& from, const WaitContext& wait) {
  Dump dump(server, from, 0, wait);
  Place file;
  while (const std::optional<Event> event = dump.Next()) {
    if (event->type == EventType::kRotate) file.at = {std::string(ParseRotate(*event).file), 4};
    if (event->type != EventType::kFormatDescription) continue;
    file.server_id = event->server_id;
    file.file_time = event->time;
    return file;
  }
  throw Error(db::kDatabaseUnreachable, "the server has ended the stream");
}

GtidSet ReadExecuted(const Database& database) {
  const std::optional<GtidSet> executed = GtidSet::Parse(database.session->QueryValue(
      database.server->is_mariadb() ? "SELECT @@global.gtid_binlog_pos"
                                    : "SELECT @@global.gtid_executed"));
  Require(executed.has_value(), "GTIDs in an unknown form");
  return *executed;
}

Place PlaceAfter(const GtidSet& gtids, const Database& database, const WaitContext& wait) {
  if (!ReadExecuted(database).Contains(gtids)) {
    throw Error(kSourceRewound, "the server lacks some of the transactions {}", gtids.ToString());
  }
  Place place = ProbeDump(*database.server, Place{.gtids = gtids, .seek = kByGtids}, wait);
  place.gtids = gtids;
  place.seek = kByGtids;
  return place;
}

Place PlaceAtEnd(const Database& database, const WaitContext& wait) {
  const Server& server = *database.server;
  std::optional<GtidSet> gtids;
  if (server.has_gtids()) gtids = ReadExecuted(database);
  const FilePosition end = ReadBinlogStatus(*database.session, server).end;
  Place place = ProbeFile(server, end.file, wait);
  place.at = end;
  place.gtids = std::move(gtids);
  if (place.has_gtids()) place.seek = kOnceByGtids;
  return place;
}

// The first place between transactions in that file or a later one that `is_reached` accepts, given
// the position and the time of the transaction that follows it, or the position of any of its rows
// and no time. Otherwise the end.
Place Scan(const Database& database, const std::string& file, const WaitContext& wait,
           const std::function<bool(const FilePosition&, std::optional<WallTime>)>& is_reached) {
  using enum EventType;
  const Place first = ProbeFile(*database.server, file, wait);
  FileStarts starts;
  PlaceFollower follower(first, starts);
  Dump dump(*database.server, first, 0, wait);
  Place begun = first;
  while (const std::optional<Event> event = dump.Next()) {
    wait.Check();
    follower.Pass(*event);
    const EventType type = event->type;
    const FilePosition& end = follower.place().at;
    const bool has_rows = IsRowsEvent(type) || type == kTransactionPayload;
    if (has_rows && is_reached({end.file, end.position - event->size}, std::nullopt)) return begun;
    if (type != kGtid && type != kAnonymousGtid && type != kTaggedGtid && type != kMariadbGtid)
      continue;
    begun = follower.place();
    begun.at.position -= event->size;
    const GtidEvent header = ParseGtid(*event);
    if (is_reached(begun.at, header.committed_at.value_or(event->wall_time()))) return begun;
    follower.PassTransaction(header.gtid);
  }
  return follower.place();
}

Place PlaceAtPosition(const FilePosition& at, const Database& database, const WaitContext& wait) {
  const std::vector<FilePosition> files = ListBinlogFiles(*database.session);
  const auto file = std::ranges::find(files, at.file, &FilePosition::file);
  if (file == files.end() || file->position < at.position) {
    throw Error(db::kInvalidSource, "source.startAt is {}, and the binlog has {} to {}",
                at.ToString(), files.front().file, files.back().ToString());
  }
  return Scan(database, at.file, wait,
              [&](const FilePosition& next, std::optional<WallTime> /*time*/) {
                return next.file != at.file || next.position >= at.position;
              });
}

Place PlaceAtTime(WallTime time, const Database& database, const WaitContext& wait) {
  const std::vector<FilePosition> files = ListBinlogFiles(*database.session);
  // A file's time is in whole seconds, and so is a transaction's on some servers.
  const WallTime second = std::chrono::floor<std::chrono::seconds>(time);
  const auto later = std::ranges::partition_point(files, [&](const FilePosition& file) {
    const Place first = ProbeFile(*database.server, file.file, wait);
    return WallTime(std::chrono::seconds(first.file_time)) < second;
  });
  if (later == files.begin()) {
    throw Error(db::kInvalidSource,
                "source.startAt.time is not after the start of {}, the oldest "
                "file of the binlog",
                files.front().file);
  }
  return Scan(database, std::prev(later)->file, wait,
              [&](const FilePosition& /*next*/, std::optional<WallTime> committed) {
                return committed && *committed >= second;
              });
}

Place PlaceAtGtids(const std::string& text, const Database& database, const WaitContext& wait) try {
  const std::optional<GtidSet> gtids = GtidSet::Parse(text);
  const Server& server = *database.server;
  if (gtids && !gtids->empty() && server.has_gtids() &&
      gtids->is_mariadb() == server.is_mariadb()) {
    return PlaceAfter(*gtids, database, wait);
  }
  throw Error(db::kInvalidSource,
              "source.startAt.gtid has no GTIDs of the kind that the server logs");
} catch (const Error& error) {
  if (error.cause() != kSourceRewound && error.cause() != db::kSlotLost) throw;
  throw Error(db::kInvalidSource, "the stream cannot begin at source.startAt.gtid: {}",
              error.detail());
}

}  // namespace

Place ProbeFile(const Server& server, const std::string& file, const WaitContext& wait) {
  return ProbeDump(server, Place{{file, 4}}, wait);
}

Offset FindStart(const Database& database, const StartAt& start, const WaitContext& wait) {
  const Place place = start.time            ? PlaceAtTime(*start.time, database, wait)
                      : !start.gtid.empty() ? PlaceAtGtids(start.gtid, database, wait)
                      : !start.file.empty()
                          ? PlaceAtPosition({start.file, start.position}, database, wait)
                          : PlaceAtEnd(database, wait);
  return {place.at.position, place.ToString()};
}

Resumption FindResumption(const Database& database, const Offset& delivered,
                          const WaitContext& wait) {
  const Server& server = *database.server;
  Place place = Place::Parse(delivered.token);
  const std::vector<FilePosition> files = ListBinlogFiles(*database.session);
  const auto find = [&](const FilePosition& at) {
    return std::ranges::find(files, at.file, &FilePosition::file);
  };
  const auto file = find(place.at);
  const Place here = ProbeFile(server, (file == files.end() ? files.front() : *file).file, wait);
  const bool has_gtids = place.has_gtids() && server.has_gtids();
  if (file != files.end() && here.server_id == place.server_id &&
      here.file_time == place.file_time && file->position >= place.at.position) {
    if (!has_gtids) place.seek = kByPosition;
    // Its XA COMMIT then counts as one whose changes are not known.
    if (place.prepared && (place.seek != kByPosition || find(place.prepared->at) == files.end())) {
      place.prepared.reset();
    }
    // The server may have purged what it would now begin with.
    if (place.seek != kByPosition) std::ignore = PlaceAfter(*place.gtids, database, wait);
    const std::uint64_t file_start = delivered.sequence - place.at.position;
    return {std::move(place), file_start};
  }
  const bool is_same_server = here.server_id == place.server_id;
  const bool is_purged =
      is_same_server && file == files.end() && here.file_time >= place.file_time &&
      std::pair(here.at.file.size(), here.at.file) > std::pair(place.at.file.size(), place.at.file);
  // A restored server gives its old GTIDs to new transactions, so they prove nothing there.
  if (is_same_server && !is_purged) {
    throw Error(kSourceRewound,
                "the stream had reached {}, which the server's binlog no longer has",
                place.at.ToString());
  }
  if (has_gtids) return {PlaceAfter(*place.gtids, database, wait), delivered.sequence};
  if (is_purged) throw Error(db::kSlotLost, "the binlog file {} has been purged", place.at.file);
  throw Error(kSourceRewound,
              "the stream had reached {} on the server {}. Without GTIDs, no place on another "
              "server can be found",
              place.at.ToString(), place.server_id);
}

std::set<TableName> FindAlteredSince(const Place& place, const Database& database,
                                     const TablesSpec& tables, Catalog catalog,
                                     const WaitContext& wait) {
  const FilePosition end = ReadBinlogStatus(*database.session, *database.server).end;
  if (end == place.at) return {};
  FileStarts starts;
  PlaceFollower follower(place, starts);
  const std::uint64_t last = starts.SequenceOf(end, *database.session);
  StatementReader statements = StatementReader::For(database);
  Effects effects;
  Dump dump(*database.server, place, 0, wait);
  for (std::optional<Event> event;
       (!follower.is_whole() || follower.sequence() < last) && (event = dump.Next());) {
    wait.Check();
    follower.Pass(*event);
    if (!StatementReader::HasStatement(*event) || !follower.is_past_start()) continue;
    const Statement statement = statements.Read(*event);
    if (statement.sql != "BEGIN") Interpret(statement, tables, catalog, effects);
  }
  return effects.touched;
}

}  // namespace vastcdc::mysql
