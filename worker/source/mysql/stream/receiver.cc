#include "worker/source/mysql/stream/receiver.h"

#include "common/db/causes.h"
#include "worker/source/mysql/decoding/fields.h"

namespace vastcdc::mysql {
namespace {

constexpr std::size_t kMostBytesAhead = 2 << 20;
// A reader that is faster than the server would be woken for each event, so it waits for more.
constexpr std::size_t kBytesWorthWaking = 128 << 10;
constexpr std::chrono::microseconds kLinger(500);

}  // namespace

Receiver::Receiver(const Server& server, const Place& place, std::uint32_t server_id,
                   Duration timeout)
    : dump_(server, place, server_id, {stop_.get_token()}, timeout), thread_([this] { Run(); }) {}

std::string_view Receiver::Next(Duration wait) {
  if (rest_.empty()) {
    if (taken_.capacity() > 4 * kMostBytesAhead) std::string().swap(taken_);
    taken_.clear();
    std::unique_lock lock(mutex_);
    if (filling_.empty() && wait > Duration::zero() &&
        changed_.wait_for(lock, wait, [&] { return !filling_.empty() || failure_; })) {
      changed_.wait_for(lock, kLinger, [&] { return filling_.size() >= kBytesWorthWaking; });
    }
    if (filling_.empty() && failure_) std::rethrow_exception(failure_);
    taken_.swap(filling_);
    lock.unlock();
    if (taken_.size() >= kMostBytesAhead) changed_.notify_all();
    if (taken_.empty()) return {};
    rest_ = taken_;
  }
  const std::string_view event = rest_.substr(4, WordAt(rest_, 0));
  rest_.remove_prefix(4 + event.size());
  return event;
}

bool Receiver::HasInput() const {
  if (!rest_.empty()) return true;
  const std::scoped_lock lock(mutex_);
  return !filling_.empty();
}

void Receiver::Run() try {
  const std::stop_token stop = stop_.get_token();
  while (true) {
    const std::string_view event = dump_.NextBytes();
    if (event.empty()) throw Error(db::kDatabaseUnreachable, "the server has ended the stream");
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return filling_.size() < kMostBytesAhead; };
    if (!has_room() && !changed_.wait(lock, stop, has_room)) return;
    const std::size_t had = filling_.size();
    AppendLittle(filling_, static_cast<std::uint32_t>(event.size()));
    filling_ += event;
    const bool wakes =
        had == 0 || (had < kBytesWorthWaking && filling_.size() >= kBytesWorthWaking);
    lock.unlock();
    if (wakes) changed_.notify_all();
  }
} catch (const std::exception&) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::current_exception();
  changed_.notify_all();
}

}  // namespace vastcdc::mysql
