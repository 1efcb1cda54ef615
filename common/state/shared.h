#pragma once

#include <memory>
#include <mutex>
#include <string>

namespace vastcdc {

// An immutable value, which is cheap to copy and is serialized once however many commits carry it.
template <typename T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T value) : revision_(std::make_shared<Revision>(std::move(value))) {}

  explicit operator bool() const { return revision_ != nullptr; }
  const T& operator*() const { return revision_->value; }
  const T* operator->() const { return &revision_->value; }
  // Without a look at the values.
  [[nodiscard]] bool Is(const Shared& other) const { return revision_ == other.revision_; }

  // From any thread.
  [[nodiscard]] const std::string& ToText() const {
    std::call_once(revision_->serialized, [this] { revision_->text = Serialize(**this); });
    return revision_->text;
  }

  friend bool operator==(const Shared& a, const Shared& b) {
    return a.Is(b) || (a && b && *a == *b);
  }

 private:
  struct Revision {
    explicit Revision(T initial) : value(std::move(initial)) {}

    const T value;
    std::once_flag serialized;
    std::string text;
  };

  std::shared_ptr<Revision> revision_;
};

}  // namespace vastcdc
