#pragma once

#include <fmt/core.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace vastcdc {

enum class Recovery { kRetry, kNeedsPerson };

// A kind of failure. Each folder lists its own in causes.h.
struct Cause {
  std::string_view reason;  // Public: it appears in logs, conditions and metric labels.
  Recovery recovery;
  std::string_view remedy;

  friend constexpr bool operator==(const Cause&, const Cause&) = default;
};

// The one error type. what() is "Reason: what was seen. The remedy.", and that text reaches the
// log, the exit message and the status, so it must hold no password and no row value.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(const Cause& cause, fmt::format_string<Args...> detail, Args&&... args)
      : std::runtime_error(Compose(cause, fmt::format(detail, std::forward<Args>(args)...))),
        cause_(cause) {}

  [[nodiscard]] const Cause& cause() const { return cause_; }
  [[nodiscard]] bool retryable() const { return cause_.recovery == Recovery::kRetry; }
  // what() without the reason in front.
  [[nodiscard]] std::string_view message() const;
  // What was seen, without the reason, the full stop and the remedy.
  [[nodiscard]] std::string_view detail() const;

  // The same error, as one that concerns only that subscription.
  [[nodiscard]] Error InSubscription(const std::string& name) const;
  // Empty if it concerns the whole pipeline.
  [[nodiscard]] std::string_view subscription() const {
    return subscription_ ? std::string_view(*subscription_) : "";
  }

 private:
  static std::string Compose(const Cause& cause, std::string detail);

  Cause cause_;
  std::shared_ptr<const std::string> subscription_;  // Shared, so that a copy cannot throw.
};

inline constexpr Cause kInterrupted{"Interrupted", Recovery::kRetry, ""};
inline constexpr Cause kInternalError{"InternalError", Recovery::kNeedsPerson,
                                      "Report this as a bug, with the log."};
inline constexpr Cause kBadMessage{
    "BadMessage", Recovery::kNeedsPerson,
    "Check for a proxy that alters the connection; if there is none, report this with the "
    "server's version."};

// The text of an errno value.
[[nodiscard]] std::string ErrnoText(int code);

}  // namespace vastcdc
