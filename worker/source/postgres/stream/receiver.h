#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "common/base/waker.h"
#include "common/db/postgres/client/connection.h"
#include "worker/source/postgres/stream/frame_queue.h"
#include "worker/source/postgres/stream/heartbeat.h"
#include "worker/source/postgres/stream/read_pacer.h"

namespace vastcdc::postgres {

// The reader thread. It waits for nothing but the server, so the connection lives through any
// stall further on.
class Receiver {
 public:
  // The connection has started its stream.
  Receiver(std::unique_ptr<db::Connection> connection, const HeartbeatOptions& options);

  // Any failure of the thread comes out here too.
  [[nodiscard]] FrameQueue& frames() { return queue_; }
  [[nodiscard]] const FrameQueue& frames() const { return queue_; }
  // From any thread.
  void Confirm(Lsn position);
  void RequestPosition();

 private:
  void Run(const std::stop_token& stop);
  void Step();
  [[nodiscard]] bool HasRoom();
  std::size_t QueueFrames();

  std::unique_ptr<db::Connection> connection_;
  ReadPacer pacer_;
  Heartbeat heartbeat_;
  Waker waker_;
  FrameQueue queue_;
  std::string batch_;
  bool frames_left_ = false;  // The connection may hold some that have not been queued.
  std::atomic<std::uint64_t> confirmed_ = 0;
  std::atomic<bool> position_wanted_ = false;
  std::jthread thread_;
};

}  // namespace vastcdc::postgres
