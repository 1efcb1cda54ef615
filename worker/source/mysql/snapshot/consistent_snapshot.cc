#include "worker/source/mysql/snapshot/consistent_snapshot.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/base/text.h"
#include "common/base/wait.h"

namespace vastcdc::mysql {
namespace {

constexpr Duration kLongestCommitWait = 2s;
constexpr Duration kCommitPause = 2ms;
constexpr const char* kStartSnapshot = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";

// Each transaction's id with that of its session, which is empty if it has none.
using PreparedTransactions = std::map<std::string, std::string>;

// InnoDB prepares a transaction before the binlog gets it, and it stays so until it is visible.
// information_schema.innodb_trx does not tell that, and answers from a cache. Nothing if the list
// has been cut short.
std::optional<PreparedTransactions> ListPrepared(Connection& session) {
  static const RE2 prepared(R"(\n---TRANSACTION (\w+), ACTIVE \(PREPARED\))", RE2::Latin1);
  static const RE2 thread(R"(\nMySQL thread id (\d+))", RE2::Latin1);
  const std::string status = session.Query("SHOW ENGINE INNODB STATUS").at(0).at(2);
  if (Contains(status, "\n... truncated...\n")) return std::nullopt;
  PreparedTransactions found;
  re2::StringPiece rest(status);
  for (std::string id; RE2::FindAndConsume(&rest, prepared, &id);) {
    RE2::PartialMatch(rest.substr(0, rest.find("\n---TRANSACTION ")), thread, &found[id]);
  }
  return found;
}

std::set<std::string> ListSessions(Connection& session, const std::string& condition) {
  std::set<std::string> ids;
  for (Row& row :
       session.Query("SELECT id FROM information_schema.processlist WHERE " + condition)) {
    ids.insert(std::move(row.at(0)));
  }
  return ids;
}

// Until the commits that were under way at the call are visible. An XA transaction can stay
// prepared for days. Then its session is idle or gone, and any other needs XA COMMIT to end it.
bool AwaitCommits(Connection& session, const WaitContext& wait) {
  std::optional<PreparedTransactions> awaited;
  std::optional<std::set<std::string>> committers;
  const auto have_ended = [&] {
    const std::optional<PreparedTransactions> now = ListPrepared(session);
    if (!now) return false;
    const bool is_first_look = !awaited;
    if (is_first_look) awaited = now;
    std::erase_if(*awaited, [&](const auto& one) { return !now->contains(one.first); });
    // Most commits are over by the second look, and the list of sessions is not cheap.
    if (awaited->empty() || is_first_look) return awaited->empty();
    const std::set<std::string> committing =
        ListSessions(session, "lower(info) LIKE " + TextLiteral("%xa%commit%"));
    if (!committers) committers = committing;
    std::erase_if(*committers, [&](const std::string& id) { return !committing.contains(id); });
    const std::set<std::string> idle = ListSessions(session, "command = 'Sleep'");
    return committers->empty() && std::ranges::all_of(*awaited, [&](const auto& one) {
             const std::string& owner = now->at(one.first);
             return owner.empty() || idle.contains(owner);
           });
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
    if (!AwaitCommits(session, wait)) return std::nullopt;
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
