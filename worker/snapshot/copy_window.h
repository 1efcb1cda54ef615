#pragma once

#include "worker/snapshot/chunk_reader.h"

namespace vastcdc::snapshot {

// Sends the rows of its view in chunks, for a few seconds, while its reader fetches the next.
class CopyWindow : public Window {
 public:
  CopyWindow(WindowContext& context, Reader& reader, const std::vector<Task>& tasks, Instant now);

  [[nodiscard]] bool started() const override { return first_read_time_.has_value(); }

 private:
  bool Work(const Turn& turn, bool reached) override;
  void Collect(Instant now);
  void Send(std::vector<RawChunk>& read);
  [[nodiscard]] bool IsCurrent(TableId table) const;
  [[nodiscard]] Chunk Complete(RawChunk& raw);

  std::shared_ptr<ChunkReader> chunk_reader_;
  std::future<ChunkReader::Result> reading_;
  std::optional<ChunkReader::Result> read_;
  Instant asked_at_;
  std::optional<Instant::duration> first_read_time_;
  std::optional<Instant> ends_at_;  // Set when it first sends.
  std::optional<Instant> paced_until_;
};

}  // namespace vastcdc::snapshot
