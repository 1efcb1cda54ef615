#pragma once

#include <nlohmann/json.hpp>

#include "common/base/base64.h"
#include "common/base/clock.h"
#include "common/base/compression.h"
#include "common/base/table_name.h"
#include "common/base/text.h"
#include "common/spec/causes.h"

// Strict reading of stored JSON. Call these inside ReadOrRefuse.
namespace vastcdc::state {

template <typename T>
T Need(std::optional<T> value, const char* field) {
  if (!value) throw std::invalid_argument(fmt::format("a bad {}", field));
  return std::move(*value);
}

// json's own conversion would wrap a negative or oversized number without a word.
template <std::integral T>
T IntegerOf(const nlohmann::json& value, const char* field) {
  return Need(value.is_number() ? ParseInteger<T>(value.dump()) : std::nullopt, field);
}

template <std::integral T>
T IntegerAt(const nlohmann::json& object, const char* field) {
  return IntegerOf<T>(object.at(field), field);
}

template <std::integral T>
T IntegerOrZeroAt(const nlohmann::json& object, const char* field) {
  return object.contains(field) ? IntegerAt<T>(object, field) : 0;
}

inline std::uint32_t IdOf(const std::string& key) {
  return Need(ParseInteger<std::uint32_t>(key), "id");
}

inline WallTime TimeAt(const nlohmann::json& object) {
  return WallTime(std::chrono::microseconds(IntegerAt<std::int64_t>(object, "unixMicros")));
}

inline nlohmann::json ToJson(const TableName& name) {
  return nlohmann::json::array({name.schema, name.table});
}
inline TableName TableNameOf(const nlohmann::json& pair) { return {pair.at(0), pair.at(1)}; }

inline std::string Dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// What `read` makes of the parsed text. Throws CheckpointDamaged, naming `where`.
template <typename Read>
auto ReadOrRefuse(std::string_view text, std::string_view where, Read read) {
  using nlohmann::json;
  const auto refuse_deep = [](int depth, json::parse_event_t, const json&) {
    if (depth > 16) throw std::invalid_argument("too many levels");
    return true;
  };
  try {
    return read(json::parse(text, refuse_deep));
  } catch (const json::parse_error& error) {
    throw Error(kCheckpointDamaged, "{} is not valid JSON at byte {}", where, error.byte);
  } catch (const json::exception& error) {
    throw Error(kCheckpointDamaged, "{} has a missing or wrong field: {}", where, error.what());
  } catch (const std::invalid_argument& error) {
    throw Error(kCheckpointDamaged, "{} has {}", where, error.what());
  }
}

// The same for JSON that is compressed and in base64. `what` names that part of the state.
template <typename Read>
auto ReadPacked(std::string_view text, std::string_view where, std::string_view what, Read read) {
  constexpr std::size_t kLargestText = 256 << 20;
  const auto json = Decompress(FromBase64(text).value_or(""), kLargestText);
  if (!json) throw Error(kCheckpointDamaged, "{} has damaged {}", where, what);
  return ReadOrRefuse(*json, where, read);
}

}  // namespace vastcdc::state
