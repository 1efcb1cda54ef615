#pragma once

#include <optional>
#include <string>

#include "common/base/clock.h"
#include "common/base/table_name.h"
#include "worker/model/position.h"
#include "worker/tail/json_members.h"

namespace vastcdc::tail {

// One change that a subscription got, with its values as the message has them.
struct Delivery {
  std::string subscription;
  TableName table;
  std::string operation;
  std::optional<WallTime> committed_at;
  JsonMembers key;
  JsonMembers old_key;  // If the change gave the row another.
  JsonMembers before;
  JsonMembers after;
  std::string sql;
  bool snapshot = false;
  std::string reason;  // This and the next: of a dead letter.
  std::string message;

  WallTime sent_at;
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  Position position;
};

// Each is one line without its end, and without a control character.
[[nodiscard]] std::string DeliveryAsText(const Delivery& delivery);
[[nodiscard]] std::string DeliveryAsJson(const Delivery& delivery);

}  // namespace vastcdc::tail
