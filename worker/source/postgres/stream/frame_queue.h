#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/base/waker.h"

namespace vastcdc::postgres {

// Carries frames from one thread to another, in two buffers that trade places.
class FrameQueue {
 public:
  // A batch is frames, each after its length.
  static void AddToBatch(std::string& batch, std::string_view frame);
  // A batch of one frame, in the frame's own memory if that has four bytes to spare.
  [[nodiscard]] static std::string BatchOf(std::string frame);
  [[nodiscard]] static std::string_view TakeFromBatch(std::string_view& batch);

  // `on_room` is woken when a full queue has been emptied. It must outlive the queue.
  FrameQueue(std::size_t capacity, const Waker& on_room) : capacity_(capacity), on_room_(on_room) {}

  // Never waits: the writer stops reading while the queue is full. Leaves `batch` empty.
  void Push(std::string& batch);
  // Pop throws it after the frames that came before it.
  void Fail(std::exception_ptr failure);
  [[nodiscard]] bool full() const;
  [[nodiscard]] bool empty() const;
  // Whether the last batch has been worked through. If not, `on_room` is woken once it has.
  [[nodiscard]] bool AskIfIdle();

  // Replaces `batch` with all that is waiting, which after `wait` may be nothing.
  void Pop(std::string& batch, Duration wait);

 private:
  const std::size_t capacity_;
  const Waker& on_room_;
  mutable std::mutex mutex_;
  std::condition_variable filled_;
  std::string waiting_;
  std::exception_ptr failure_;
  bool batch_in_use_ = false;
  bool idle_awaited_ = false;
};

}  // namespace vastcdc::postgres
