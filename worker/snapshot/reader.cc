#include "worker/snapshot/reader.h"

namespace vastcdc::snapshot {
namespace {

constexpr Duration kTickPeriod = 50ms;
// An open view keeps the server from cleaning up.
constexpr Duration kLongestIdleView = 30s;

}  // namespace

Reader::Reader(const Source& source, const ExecutorFactory& new_executor)
    : session_{source.OpenSnapshotReader({stop_.get_token()})},
      executor_(new_executor([this](Instant now) { return Tick(now); })) {}

Instant Reader::Tick(Instant now) {
  if (std::exchange(used_, false)) idle_since_ = now;
  try {
    if (now - idle_since_ > kLongestIdleView || !session_.CanRead()) session_.CloseView();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    session_.CloseView();
  }
  return now + kTickPeriod;
}

}  // namespace vastcdc::snapshot
