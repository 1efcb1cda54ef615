#include "worker/tail/delivery.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/base/printable.h"
#include "common/base/text.h"
#include "worker/model/json_text.h"

namespace vastcdc::tail {
namespace {

std::string StampOf(WallTime time) {
  return cctz::format("%E4Y-%m-%dT%H:%M:%E3SZ", time, cctz::utc_time_zone());
}

std::string NameAsText(const std::string& name) {
  const auto is_plain = [](char c) { return IsAlphanumeric(c) || c == '_' || (c & 0x80) != 0; };
  return std::ranges::all_of(name, is_plain) ? name : JsonString(name);
}

void AppendRowText(std::string& out, const JsonMembers& row, const JsonMembers& former) {
  for (const auto& [name, json] : row) {
    out.append(" ").append(NameAsText(name)).append("=");
    const JsonMember* old = FindMember(former, name);
    if (old != nullptr && old->json != json) out.append(old->json).append("->");
    out += json;
  }
}

std::string ObjectOf(const JsonMembers& members) {
  std::string out;
  for (const auto& [name, json] : members) {
    AppendJsonString(out += out.empty() ? '{' : ',', name);
    out.append(":").append(json);
  }
  return out.empty() ? "null" : out + "}";
}

}  // namespace

std::string DeliveryAsText(const Delivery& delivery) {
  std::string out =
      fmt::format("{} {} {} {}", StampOf(delivery.committed_at.value_or(delivery.sent_at)),
                  delivery.subscription, delivery.table.ToString(), delivery.operation);
  AppendRowText(out, delivery.key, delivery.old_key);
  if (delivery.snapshot) out += " [copy or repair]";
  if (!delivery.reason.empty()) out += fmt::format(" [dead letter: {}]", delivery.reason);
  if (!delivery.committed_at) out += " [time sent]";

  JsonMembers values = delivery.after.empty() ? delivery.before : delivery.after;
  std::erase_if(values, [&](const JsonMember& value) {
    return FindMember(delivery.key, value.name) != nullptr;
  });
  if (!values.empty()) AppendRowText(out += " |", values, delivery.before);
  if (!delivery.sql.empty()) out.append(" | ").append(delivery.sql);
  out += fmt::format(" | {} partition {} offset {}", delivery.topic, delivery.partition,
                     delivery.offset);
  if (delivery.committed_at) out.append(" sent ").append(StampOf(delivery.sent_at));
  return EscapeControls(out);
}

std::string DeliveryAsJson(const Delivery& delivery) {
  const auto text = [](const std::string& value) {
    return value.empty() ? std::string("null") : JsonString(value);
  };
  const Position::Text position = delivery.position.ToText();
  const JsonMembers letter{{"reason", text(delivery.reason)}, {"message", text(delivery.message)}};
  // JSON has the same escapes.
  return EscapeControls(
      ObjectOf({{"committedAt", text(delivery.committed_at ? StampOf(*delivery.committed_at) : "")},
                {"sentAt", text(StampOf(delivery.sent_at))},
                {"subscription", text(delivery.subscription)},
                {"schema", text(delivery.table.schema)},
                {"table", text(delivery.table.table)},
                {"operation", text(delivery.operation)},
                {"key", ObjectOf(delivery.key)},
                {"oldKey", ObjectOf(delivery.old_key)},
                {"before", ObjectOf(delivery.before)},
                {"after", ObjectOf(delivery.after)},
                {"sql", text(delivery.sql)},
                {"snapshot", delivery.snapshot ? "true" : "false"},
                {"deadLetter", delivery.reason.empty() ? "null" : ObjectOf(letter)},
                {"topic", text(delivery.topic)},
                {"partition", std::to_string(delivery.partition)},
                {"offset", std::to_string(delivery.offset)},
                {"position", text({position.data(), position.size()})}}));
}

}  // namespace vastcdc::tail
