#include "worker/source/mysql/snapshot/consistent_snapshot.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "common/base/wait.h"

namespace vastcdc::mysql {
namespace {

constexpr Duration kLongestCommitWait = 2s;
constexpr Duration kCommitPause = 2ms;
constexpr const char* kStartSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

// InnoDB prepares a transaction before the binlog gets it, and it stays so until it is visible.
// information_schema.innodb_trx does not tell that, and answers from a cache. Nothing if the list
// has been cut short.
std::optional<std::set<std::string>> ListPrepared(Connection& session) {
  static const RE2 prepared(R"(\n---TRANSACTION (\w+), ACTIVE \(PREPARED\))", RE2::Latin1);
  const std::string status = session.Query("SHOW ENGINE INNODB STATUS").at(0).at(2);
  if (Contains(status, "\n... truncated...\n")) return std::nullopt;
  std::set<std::string> ids;
  re2::StringPiece rest(status);
  for (std::string id; RE2::FindAndConsume(&rest, prepared, &id);) ids.insert(id);
  return ids;
}

bool AwaitPrepared(Connection& session, const WaitContext& wait) {
  std::optional<std::set<std::string>> awaited;
  const auto have_ended = [&] {
    const std::optional<std::set<std::string>> now = ListPrepared(session);
    if (!now) return false;
    if (!awaited) awaited = now;
    std::erase_if(*awaited, [&](const std::string& id) { return !now->contains(id); });
    return awaited->empty();
  };
  return WaitUntil(have_ended, kLongestCommitWait, kCommitPause, wait.stop);
}

std::uint64_t ReadSnapshotPlace(Connection& session, FileStarts& starts) {
  FilePosition at;
  for (const Row& row : session.Query("SHOW STATUS LIKE 'binlog_snapshot_%'")) {
    const std::string name = LowerAscii(row.at(0));
    if (name.ends_with("file")) at.file = row.at(1);
    if (name.ends_with("position"))
      at.position = ParseInteger<std::uint64_t>(row.at(1)).value_or(0);
  }
  return starts.SequenceOf(at, session);
}

}  // namespace

std::optional<SnapshotBounds> BeginSnapshot(Connection& session, const Server& server,
                                            FileStarts& starts, const WaitContext& wait) {
  const std::uint64_t logged = starts.ReadEnd(session, server).sequence;
  if (!server.is_mariadb()) {
    if (!AwaitPrepared(session, wait)) return std::nullopt;
    session.Query(kStartSnapshot);
    return SnapshotBounds{logged, starts.ReadEnd(session, server).sequence};
  }
  std::uint64_t place = 0;
  const auto sees_all = [&] {
    session.Query(kStartSnapshot);
    return (place = ReadSnapshotPlace(session, starts)) >= logged;
  };
  if (!WaitUntil(sees_all, kLongestCommitWait, kCommitPause, wait.stop)) return std::nullopt;
  return SnapshotBounds{place, place};
}

}  // namespace vastcdc::mysql
