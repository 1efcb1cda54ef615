#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "common/base/error.h"
#include "worker/source/postgres/decoding/arena.h"

namespace vastcdc::postgres {

// Reads the JSON of a plugin, which escapes byte by byte and so may not be UTF-8: in GBK, the
// second byte of a character can be a doubled backslash. Strings come out as the database's own
// bytes.
class JsonInput {
 public:
  // Calls `read` with the object. Throws BadMessage.
  template <typename Read>
  auto Parse(std::string_view message, const char* plugin, const Read& read) {
    try {
      Load(message);
      simdjson::ondemand::document document =
          parser_.iterate(padded_.data(), size_, padded_.size());
      simdjson::ondemand::object object = document.get_object();
      return read(object);
    } catch (const simdjson::simdjson_error& error) {
      throw Error(kBadMessage, "a message of {} cannot be read: {}", plugin, error.what());
    }
  }

  // It lasts until the next message.
  std::string_view Text(simdjson::ondemand::value value) {
    const std::string_view text = value.get_string();
    return widened_ ? arena_.Narrow(text) : text;
  }
  [[nodiscard]] Arena& arena() { return arena_; }

 private:
  void Load(std::string_view message);

  simdjson::ondemand::parser parser_;
  std::string padded_;
  std::size_t size_ = 0;
  bool widened_ = false;  // Its bytes were taken for Latin-1, since the parser needs UTF-8.
  Arena arena_;
};

}  // namespace vastcdc::postgres
