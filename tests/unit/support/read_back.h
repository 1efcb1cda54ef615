#pragma once

#include <optional>
#include <vector>

#include "worker/format/format.h"

namespace vastcdc {

// A change that a decoder handed out. Its texts last until the decoder is called again.
struct KeptChange {
  std::size_t table = 0;
  Operation operation = Operation::kInsert;
  const TableSchema* schema = nullptr;
  std::vector<Value> before;
  std::vector<Value> after;

  [[nodiscard]] Change change() const { return {operation, schema, before, after}; }
};

// Nothing if the decoder refuses the message.
inline std::optional<std::vector<KeptChange>> ReadBack(Decoder& decoder, std::string_view message,
                                                       std::string_view topic = "topic") {
  std::vector<KeptChange> kept;
  const auto keep = [&](std::size_t table, const Change& change) {
    kept.push_back({table,
                    change.operation,
                    change.schema,
                    {change.before.begin(), change.before.end()},
                    {change.after.begin(), change.after.end()}});
  };
  if (!decoder.Read({.topic = topic, .value = message}, keep)) return std::nullopt;
  return kept;
}

}  // namespace vastcdc
