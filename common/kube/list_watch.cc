#include "common/kube/list_watch.h"

#include <nlohmann/json.hpp>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "common/kube/causes.h"

namespace vastcdc::kube {
namespace {

// A watch that lasted this long was sound, however it ended.
constexpr Duration kSoundWatch = 30s;

}  // namespace

void ListAndWatch(Client& client, const Kind& kind, const Scope& scope,
                  const std::function<std::string()>& list, const WatchHandler& handle,
                  const std::stop_token& stop) {
  std::string version;  // Where to watch from; empty when a list is due.
  const WatchHandler advance = [&](WatchEvent event, Json object) {
    version = VersionOf(object);
    if (event != WatchEvent::kBookmark) handle(event, std::move(object));
  };
  Backoff backoff(250ms, 10s);
  while (true) {
    const Instant started = Now();
    try {
      if (version.empty()) version = list();
      client.Watch(kind, scope, version, advance, stop);
    } catch (const Error& error) {
      if (stop.stop_requested()) return;
      // Only a lost connection is sure to be repaired by watching again from the same place.
      if (error.cause() != kApiUnreachable) version.clear();
      log::Write(error.cause() == kVersionExpired ? log::Level::kDebug : log::Level::kWarn,
                 fmt::format("Cannot follow {}. {}", kind.plural, error.what()));
    }
    if (Now() - started >= kSoundWatch) backoff.Reset();
    if (!SleepFor(backoff.Next(), stop)) return;
  }
}

}  // namespace vastcdc::kube
