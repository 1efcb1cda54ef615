#include "worker/source/postgres/stream/heartbeat.h"

#include <algorithm>

#include "common/db/causes.h"

namespace vastcdc::postgres {
namespace {

constexpr Duration kLongestPeriod = 10s;
constexpr Duration kShortestSilenceLimit = 15s;
constexpr Duration kAssumedServerTimeout = 60s;
// The server's requests go unread while we are blocked, and its timeout may have been lowered.
constexpr Duration kBlockedPeriod = 1s;
// A status of the wrong dialect ends the connection, so the server gets time to speak first.
constexpr Duration kFirstFrameWait = 2s;

Duration TimeoutOf(const HeartbeatOptions& options) {
  return options.server_timeout > 0s ? options.server_timeout : kAssumedServerTimeout;
}

}  // namespace

Heartbeat::Heartbeat(const HeartbeatOptions& options, Instant now)
    : dialect_(options.probed),
      period_(std::min({kLongestPeriod, TimeoutOf(options) / 4, options.position_interval})),
      // A server that is busy decoding answers only after half its own timeout.
      silence_limit_(std::max(TimeoutOf(options), kShortestSilenceLimit) * options.timeout_factor),
      sent_at_(now),
      heard_at_(now) {}

void Heartbeat::Saw(const Frame& frame) {
  saw_frame_ = true;
  if (const auto* keepalive = std::get_if<Keepalive>(&frame)) {
    dialect_ = keepalive->dialect;
    received_ = std::max(received_, keepalive->position);
    reply_pending_ = reply_pending_ || keepalive->reply_requested;
  } else {
    received_ = std::max(received_, std::get<DataFrame>(frame).lsn);
  }
}

void Heartbeat::Confirm(Lsn position) {
  if (position <= confirmed_) return;
  confirmed_ = position;
  confirmation_pending_ = true;
}

std::vector<std::string> Heartbeat::Tick(Instant now, bool reading) {
  if (!reading) heard_at_ = now;
  if (now - heard_at_ > silence_limit_) {
    throw Error(db::kDatabaseSilent, "the stream has been silent for {:.0f} s",
                Seconds(silence_limit_));
  }
  const bool due = now >= NextTick(reading) || (saw_frame_ && position_wanted_);
  if (!due && !(saw_frame_ && (reply_pending_ || confirmation_pending_))) return {};

  std::vector<std::string> frames;
  StatusUpdate status{.received = std::max(received_, confirmed_), .flushed = confirmed_};
  if (dialect_ == Dialect::kPostgres) {
    // A lagging flush position holds up PostgreSQL's shutdown, and its commits too if it takes us
    // for a standby. So it is shown once, which moves the slot, and withdrawn at once.
    if (confirmation_pending_) frames.push_back(WriteStatus(dialect_, status, WallNow()));
    status.flushed = Lsn();
  }
  // Asking only on schedule keeps two eager sides from answering each other without end.
  status.reply_requested = due;
  frames.push_back(WriteStatus(dialect_, status, WallNow()));
  if (due) sent_at_ = now;
  reply_pending_ = confirmation_pending_ = position_wanted_ = false;
  return frames;
}

Instant Heartbeat::NextTick(bool reading) const {
  if (!saw_frame_) return sent_at_ + kFirstFrameWait;
  return sent_at_ + (reading ? period_ : std::min(period_, kBlockedPeriod));
}

}  // namespace vastcdc::postgres
