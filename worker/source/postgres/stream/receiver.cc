#include "worker/source/postgres/stream/receiver.h"

#include <poll.h>

#include <utility>

namespace vastcdc::postgres {
namespace {

constexpr std::size_t kQueueBytes = 2 << 20;
// A larger frame is never copied, and is read only when those before it have been dealt with.
constexpr std::size_t kLargeFrameBytes = 4 << 20;

}  // namespace

Receiver::Receiver(std::unique_ptr<db::Connection> connection, const HeartbeatOptions& options)
    : connection_(std::move(connection)),
      pacer_(connection_->LimitWindow()),
      heartbeat_(options, Now()),
      queue_(kQueueBytes, waker_),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Receiver::Confirm(Lsn position) {
  confirmed_ = position.offset();
  waker_.Wake();
}

void Receiver::RequestPosition() {
  position_wanted_ = true;
  waker_.Wake();
}

void Receiver::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { waker_.Wake(); });
  try {
    QueueFrames();  // Some may have come with the answer that started the stream.
    // Cleared before the check, so that a request to stop is never missed.
    for (waker_.Clear(); !stop.stop_requested(); waker_.Clear()) Step();
  } catch (const std::exception&) {
    queue_.Push(batch_);
    queue_.Fail(std::current_exception());
  }
}

void Receiver::Step() {
  const bool reading = HasRoom();
  heartbeat_.Confirm(Lsn(confirmed_));
  if (position_wanted_.exchange(false)) heartbeat_.RequestPosition();
  for (const std::string& frame : heartbeat_.Tick(Now(), reading)) connection_->SendFrame(frame);
  const Duration wait = TimeUntil(heartbeat_.NextTick(reading));
  if (!reading) {
    pollfd room{.fd = waker_.fd(), .events = POLLIN};
    poll(&room, 1, static_cast<int>(wait.count()));
    return;
  }
  if (!std::exchange(frames_left_, false) && !connection_->Receive(wait, waker_)) return;
  heartbeat_.Heard(Now());
  const std::size_t bytes = QueueFrames();
  std::this_thread::sleep_for(pacer_.PauseAfter(bytes, Now()));
}

bool Receiver::HasRoom() {
  return connection_->awaited_bytes() > kLargeFrameBytes ? queue_.AskIfIdle() : !queue_.full();
}

std::size_t Receiver::QueueFrames() {
  while (const auto frame = connection_->NextFrame()) {
    heartbeat_.Saw(ParseFrame(*frame));
    if (frame->size() > kLargeFrameBytes) {
      queue_.Push(batch_);
      std::string alone = FrameQueue::BatchOf(connection_->ReleaseFrame());
      queue_.Push(alone);
      // What follows must not join its batch, which would copy it and keep it during delivery.
      frames_left_ = true;
      return kLargeFrameBytes;
    }
    FrameQueue::AddToBatch(batch_, *frame);
  }
  const std::size_t bytes = batch_.size();
  queue_.Push(batch_);
  return bytes;
}

}  // namespace vastcdc::postgres
