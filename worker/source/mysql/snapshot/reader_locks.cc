#include "worker/source/mysql/snapshot/reader_locks.h"

#include <mysqld_error.h>

#include "common/base/log.h"
#include "common/base/text.h"

namespace vastcdc::mysql {
namespace {

// More than a worker has readers, since a session outlasts its connection for a moment.
constexpr int kReaderLocks = 64;

std::string ReaderLockOf(std::string_view owner, int number) {
  return TextLiteral(fmt::format("vastcdc_reader_{}_{}", Sha256Hex(owner).substr(0, 32), number));
}

}  // namespace

void TakeReaderLock(Connection& reader, std::string_view owner) {
  for (int number = 0; number < kReaderLocks; ++number) {
    const std::string lock = ReaderLockOf(owner, number);
    if (reader.QueryValue(fmt::format("SELECT GET_LOCK({}, 0)", lock)) == "1") return;
  }
}

void KillFormerReaders(Connection& session, std::string_view owner) {
  std::vector<std::string> holders(kReaderLocks);
  for (int number = 0; std::string& holder : holders) {
    holder = fmt::format("IS_USED_LOCK({})", ReaderLockOf(owner, number++));
  }
  const Rows rows = session.Query("SELECT " + Join(holders, ", "));
  for (const std::string& holder : rows.at(0)) {
    const auto id = ParseInteger<std::uint64_t>(holder);
    if (!id) continue;
    try {
      session.Query(fmt::format("KILL {}", *id));
    } catch (const ServerError& error) {
      if (error.code() == ER_NO_SUCH_THREAD) continue;
      if (error.code() != ER_KILL_DENIED_ERROR) throw;
      log::Warn("the session {} of an earlier worker may hold up DDL. End it with KILL {}", *id,
                *id);
    }
  }
}

}  // namespace vastcdc::mysql
