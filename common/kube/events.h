#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "common/base/clock.h"
#include "common/kube/client.h"

// The events that `kubectl describe` shows.
namespace vastcdc::kube {

enum class Severity { kNormal, kWarning };

struct Event {
  Severity severity;
  std::string reason;  // CamelCase.
  std::string message;
};

// Decides what is written, with no I/O. Repeats raise the count of one Event, at most once in five
// minutes. Each object has a budget too, for messages that differ every time.
class EventCorrelator {
 public:
  explicit EventCorrelator(std::string component) : component_(std::move(component)) {}

  // The Event to apply now, if any.
  [[nodiscard]] std::optional<Json> Correlate(const Json& about, const Event& event, Instant now,
                                              WallTime wall);

 private:
  struct Series {
    WallTime first;
    Instant written;
    int count = 0;
  };
  struct History {
    std::map<std::string, Series> series;
    Instant budget_full_at;
  };

  void Forget(Instant now);

  std::string component_;
  std::map<std::string, History> histories_;  // By the object's uid.
};

// For any thread. Needs create and patch on events in the core group.
class EventRecorder {
 public:
  // `client` must outlive the recorder.
  EventRecorder(Client& client, const std::string& component)
      : client_(client), component_(component), correlator_(component) {}

  // `about` needs its apiVersion, kind, namespace, name and uid. Events are a courtesy, so a
  // failure is only logged, and the wait is short.
  void Record(const Json& about, const Event& event, const std::stop_token& stop = {});

 private:
  Client& client_;
  const std::string component_;
  std::mutex mutex_;
  EventCorrelator correlator_;
};

}  // namespace vastcdc::kube
