#include "worker/source/postgres/stream/frame_queue.h"

#include <cstdint>
#include <utility>

#include "common/base/bytes.h"

namespace vastcdc::postgres {

void FrameQueue::AddToBatch(std::string& batch, std::string_view frame) {
  AppendInteger(batch, static_cast<std::uint32_t>(frame.size()));
  batch.append(frame);
}

std::string FrameQueue::BatchOf(std::string frame) {
  std::string length;
  AppendInteger(length, static_cast<std::uint32_t>(frame.size()));
  frame.insert(0, length);
  return frame;
}

std::string_view FrameQueue::TakeFromBatch(std::string_view& batch) {
  ByteReader reader(batch, "a batch of frames");
  const std::string_view frame = reader.Take(reader.Read<std::uint32_t>());
  batch = reader.TakeRest();
  return frame;
}

void FrameQueue::Push(std::string& batch) {
  if (batch.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) {
      waiting_.swap(batch);
    } else {
      waiting_.append(batch);
    }
  }
  batch.clear();
  filled_.notify_one();
}

void FrameQueue::Fail(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
  filled_.notify_one();
}

bool FrameQueue::full() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.size() >= capacity_;
}

bool FrameQueue::empty() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.empty();
}

bool FrameQueue::AskIfIdle() {
  const std::scoped_lock lock(mutex_);
  idle_awaited_ = batch_in_use_ || !waiting_.empty();
  return !idle_awaited_;
}

void FrameQueue::Pop(std::string& batch, Duration wait) {
  batch.clear();
  // One huge row must not set the size of the process for good.
  if (batch.capacity() > 4 * capacity_) batch.shrink_to_fit();
  std::unique_lock lock(mutex_);
  batch_in_use_ = false;
  if (waiting_.empty() && std::exchange(idle_awaited_, false)) on_room_.Wake();
  filled_.wait_for(lock, wait, [&] { return !waiting_.empty() || failure_; });
  if (waiting_.empty() && failure_) std::rethrow_exception(failure_);
  waiting_.swap(batch);
  batch_in_use_ = !batch.empty();
  if (batch.size() >= capacity_) on_room_.Wake();
}

}  // namespace vastcdc::postgres
