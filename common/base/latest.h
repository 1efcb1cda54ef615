#pragma once

#include <memory>
#include <mutex>

namespace vastcdc {

// Hands the latest version of an immutable value from one thread to others.
template <typename T>
class Latest {
 public:
  [[nodiscard]] std::shared_ptr<const T> Get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  void Set(T value) {
    auto next = std::make_shared<const T>(std::move(value));
    const std::scoped_lock lock(mutex_);
    value_.swap(next);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const T> value_ = std::make_shared<const T>();
};

}  // namespace vastcdc
