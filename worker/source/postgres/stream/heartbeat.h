#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "worker/source/postgres/decoding/frames.h"

namespace vastcdc::postgres {

struct HeartbeatOptions {
  Dialect probed = Dialect::kPostgres;  // Holds until a keepalive shows the real one.
  Duration server_timeout{};            // Zero if the server has none.
  Duration position_interval{};
  int timeout_factor = 1;
};

// Decides what to tell the server and when, and notices when it has gone silent. No I/O.
class Heartbeat {
 public:
  Heartbeat(const HeartbeatOptions& options, Instant now);

  void Heard(Instant now) { heard_at_ = now; }
  void Saw(const Frame& frame);
  void Confirm(Lsn position);
  void RequestPosition() { position_wanted_ = true; }

  // The frames to send now. `reading` is false while our own queue is full, when the server
  // cannot be heard. Throws DatabaseSilent.
  [[nodiscard]] std::vector<std::string> Tick(Instant now, bool reading);
  // When Tick must be called again at the latest.
  [[nodiscard]] Instant NextTick(bool reading) const;

 private:
  Dialect dialect_;
  Duration period_;
  Duration silence_limit_;
  Instant sent_at_;
  Instant heard_at_;
  bool saw_frame_ = false;
  bool reply_pending_ = false;
  bool position_wanted_ = false;
  Lsn received_;
  Lsn confirmed_;
  bool confirmation_pending_ = false;
};

}  // namespace vastcdc::postgres
