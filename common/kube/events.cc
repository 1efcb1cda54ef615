#include "common/kube/events.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/kube/causes.h"
#include "common/kube/encoding.h"

namespace vastcdc::kube {
namespace {

constexpr Duration kPeriod = 5min;
constexpr int kBurst = 25;
// By then the server has dropped the Event too.
constexpr Duration kMemory = 1h;
constexpr std::size_t kMaxMessageBytes = 1024;

std::string EventName(const std::string& object_name, const std::string& series) {
  std::string prefix = object_name.substr(0, 200);
  prefix.erase(prefix.find_last_not_of(".-") + 1);
  return prefix + "." + Sha256Hex(series).substr(0, 16);
}

std::string ShortenMessage(const std::string& message) {
  std::size_t size = std::min(message.size(), kMaxMessageBytes);
  // A UTF-8 character goes on in bytes of the form 10xxxxxx.
  while (size > 0 && (static_cast<std::uint8_t>(message[size]) & 0xC0U) == 0x80U) --size;
  return message.substr(0, size);
}

}  // namespace

std::optional<Json> EventCorrelator::Correlate(const Json& about, const Event& event, Instant now,
                                               WallTime wall) {
  Forget(now);
  const std::string uid = UidOf(about);
  const char* type = event.severity == Severity::kWarning ? "Warning" : "Normal";
  const std::string message = ShortenMessage(event.message);
  const std::string id = Sha256Hex(fmt::format("{} {} {}", type, event.reason, message));

  History& history = histories_[uid];
  const bool affordable = history.budget_full_at < now + kBurst * kPeriod - kPeriod + 1ms;
  if (!affordable && !history.series.contains(id)) return std::nullopt;
  Series& series = history.series.try_emplace(id, Series{wall, now - kPeriod}).first->second;
  ++series.count;
  if (!affordable || now - series.written < kPeriod) return std::nullopt;
  series.written = now;
  history.budget_full_at = std::max(history.budget_full_at, now) + kPeriod;

  const ObjectKey key = KeyOf(about);
  const std::string name = EventName(key.name, uid + id + FormatMicroTime(series.first));
  return Json{{"metadata", {{"namespace", key.ns}, {"name", name}}},
              {"involvedObject",
               {{"apiVersion", TextAt(about, {"apiVersion"})},
                {"kind", TextAt(about, {"kind"})},
                {"namespace", key.ns},
                {"name", key.name},
                {"uid", uid}}},
              {"source", {{"component", component_}}},
              {"type", type},
              {"reason", event.reason},
              {"message", message},
              {"count", series.count},
              {"firstTimestamp", FormatTime(series.first)},
              {"lastTimestamp", FormatTime(wall)}};
}

void EventCorrelator::Forget(Instant now) {
  for (auto& [uid, history] : histories_) {
    std::erase_if(history.series,
                  [now](const auto& entry) { return now - entry.second.written > kMemory; });
  }
  std::erase_if(histories_, [now](const auto& entry) {
    return entry.second.series.empty() && entry.second.budget_full_at <= now;
  });
}

void EventRecorder::Record(const Json& about, const Event& event, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::optional<Json> folded = correlator_.Correlate(about, event, Now(), WallNow());
  lock.unlock();
  if (!folded) return;
  try {
    client_.Apply(kEvent, std::move(*folded), component_, {stop, 3s});
  } catch (const Error& error) {
    if (error.cause() == kNamespaceTerminating || error.cause() == kInterrupted) return;
    log::Warn("Cannot record the event {}. {}", event.reason, error.what());
  }
}

}  // namespace vastcdc::kube
