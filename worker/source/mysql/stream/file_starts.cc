#include "worker/source/mysql/stream/file_starts.h"

#include "worker/model/causes.h"

namespace vastcdc::mysql {

std::uint64_t FileStarts::Note(const std::string& file, std::uint64_t start) {
  const std::scoped_lock lock(mutex_);
  return starts_.try_emplace(file, start).first->second;
}

std::uint64_t FileStarts::SequenceOf(const FilePosition& at, Connection& session) {
  std::unique_lock lock(mutex_);
  if (starts_.empty()) return 0;
  if (!starts_.contains(at.file)) {
    lock.unlock();
    const std::vector<FilePosition> files = ListBinlogFiles(session);
    lock.lock();
    for (std::size_t i = 1; i < files.size(); ++i) {
      const auto before = starts_.find(files[i - 1].file);
      if (before == starts_.end()) continue;
      starts_.try_emplace(files[i].file, before->second + files[i - 1].position);
    }
  }
  if (!starts_.contains(at.file)) throw Error(kReconnecting, "the binlog has been purged or reset");
  return starts_.at(at.file) + at.position;
}

Offset FileStarts::ReadEnd(Connection& session, const Server& server) {
  const FilePosition end = ReadBinlogStatus(session, server).end;
  return {SequenceOf(end, session), end.ToString()};
}

}  // namespace vastcdc::mysql
