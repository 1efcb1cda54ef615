#pragma once

#include <string>
#include <string_view>

#include "common/base/clock.h"

namespace vastcdc::postgres {

// One huge row must not set the size of the process for good.
inline constexpr std::size_t kLargestKeptMessage = 4 << 20;

// MaxRecordBytes for the texts of one message that cannot be borrowed as they were sent. What it
// returns lasts until the next Reset.
class Arena {
 public:
  // Each part of the message may then be rewritten twice.
  void Reset(std::size_t message_bytes);

  // Takes a name or a literal in SQL's quotes off the front of `rest`. Throws BadMessage.
  std::string_view TakeQuoted(std::string_view& rest);
  // The same for a name that may be bare, and then ends at a dot, a comma or a colon.
  std::string_view TakeName(std::string_view& rest);
  // For a name that is all of `text`.
  std::string_view Name(std::string_view text);
  std::string_view Concatenate(std::string_view first, std::string_view second);
  // From UTF-8 to Latin-1.
  std::string_view Narrow(std::string_view text);

 private:
  std::size_t Claim(std::size_t bytes) const;
  [[nodiscard]] std::string_view From(std::size_t start) const;

  std::string text_;
};

// Such as "2024-03-01 16:00:00.12+08". Throws BadMessage.
[[nodiscard]] WallTime ParseCommitTime(std::string_view text);

}  // namespace vastcdc::postgres
