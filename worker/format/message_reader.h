#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "worker/format/decoding.h"
#include "worker/model/record.h"

namespace vastcdc {

// A change as its message names it, whatever has become of the table since.
struct MessageChange {
  std::string_view schema;
  std::string_view table;
  std::string_view operation;  // As SQL spells it, or Canal's word for a kind of DDL.
  std::optional<WallTime> committed_at;
  std::span<const Member> before;  // As much of the old row as the message has.
  std::span<const Member> after;
  std::span<const std::string_view> key_columns;  // Empty if the message does not name them.
  std::string_view sql;
};

// Reads a format's records without knowing their tables. For one thread.
class MessageReader {
 public:
  using Take = std::function<void(const MessageChange&)>;

  virtual ~MessageReader() = default;

  // Hands out the record's changes in order. False if the record is not of this format.
  [[nodiscard]] virtual bool Read(const Record& record, const Take& take) = 0;
};

// From a JSON number that counts `unit`s since 1970.
[[nodiscard]] inline std::optional<WallTime> TimeOfToken(std::string_view token,
                                                         std::chrono::microseconds unit) {
  const auto count = ParseInteger<std::int64_t>(Trim(token));
  if (!count || *count < 0 || *count > WallTime::duration::max() / unit) return std::nullopt;
  return WallTime(*count * unit);
}

}  // namespace vastcdc
