#include "worker/source/mysql/stream/binlog_stream.h"

#include "common/base/file.h"
#include "worker/model/causes.h"
#include "worker/source/mysql/stream/assembler.h"
#include "worker/source/mysql/stream/receiver.h"

namespace vastcdc::mysql {
namespace {

constexpr Duration kLongestSilence = 30s;  // The server sends a heartbeat each second.
constexpr std::size_t kBytesPerTurn = 1 << 20;

class BinlogStream : public ChangeStream {
 public:
  BinlogStream(BinlogStreamParts parts, Offset fresh, const StreamOptions& options)
      : parts_(std::move(parts)),
        start_(std::move(fresh)),
        timeout_(kLongestSilence * options.timeout_factor) {}

  [[nodiscard]] StreamStart start() const override { return {.offset = start_, .seeks = true}; }
  [[nodiscard]] bool Repeats(const Progress& /*delivered*/) const override { return false; }

  void Seek(const Progress& progress, bool anew, CapturedTables& tables) override {
    const Pipeline& pipeline = parts_.pipeline;
    start_ = progress.offset;
    const Place place = parts_.seek(progress, anew, tables);
    assembler_.emplace(pipeline, *parts_.shared, place, StatementReader::For(parts_.database),
                       SpoolLimits{.file_bytes = pipeline.spill_limit, .folder = TempDirectory()});
    receiver_.emplace(*parts_.database.server, place, pipeline.source.server_id, timeout_);
  }

  std::optional<Batch> Next(Duration wait) override {
    for (std::size_t bytes = 0; bytes < kBytesPerTurn;) {
      const std::string_view event = Receive(bytes == 0 ? wait : 0ms);
      if (event.empty()) break;
      bytes += event.size();
      if (std::optional<Batch> batch = assembler_->Take(reader_.Read(event))) return batch;
    }
    return assembler_->Pause();
  }

  std::optional<LoggedRepairs> TakeRepairs() override { return assembler_->TakeRepairs(); }
  [[nodiscard]] bool HasInput() const override { return receiver_->HasInput(); }
  // The server sends every event by itself, and keeps its files whatever we have read.
  void RequestOffset() override {}
  void Acknowledge(const Checkpoint& stored) override {
    parts_.shared->stored.Set(stored.progress.value().offset);
  }
  void AwaitAcknowledgement() override {}

 private:
  std::string_view Receive(Duration wait) try {
    return receiver_->Next(wait);
  } catch (const Error& error) {
    // By GTID, the next attempt may still find all that it needs.
    if (error.cause() != db::kSlotLost) throw;
    throw Error(kReconnecting, "{}", error.detail());
  }

  BinlogStreamParts parts_;
  Offset start_;
  const Duration timeout_;
  EventReader reader_;
  std::optional<Assembler> assembler_;
  std::optional<Receiver> receiver_;
};

}  // namespace

std::unique_ptr<ChangeStream> MakeBinlogStream(BinlogStreamParts parts, Offset fresh,
                                               const StreamOptions& options) {
  return std::make_unique<BinlogStream>(std::move(parts), std::move(fresh), options);
}

}  // namespace vastcdc::mysql
