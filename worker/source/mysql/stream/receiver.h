#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "worker/source/mysql/stream/dump.h"

namespace vastcdc::mysql {

// Reads a dump on a thread of its own, at most a few megabytes and one event ahead.
class Receiver {
 public:
  Receiver(const Server& server, const Place& place, std::uint32_t server_id, Duration timeout);
  ~Receiver() { stop_.request_stop(); }

  // An event's bytes, which last until the next call. Empty after `wait`. Once the events before a
  // failure have been taken, it throws that.
  [[nodiscard]] std::string_view Next(Duration wait);
  [[nodiscard]] bool HasInput() const;

 private:
  void Run();

  std::stop_source stop_;
  Dump dump_;
  std::string taken_;  // This and `filling_` hold events, each after its size.
  std::string_view rest_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string filling_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace vastcdc::mysql
