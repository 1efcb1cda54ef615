#pragma once

#include <map>

#include "common/db/mysql/client/server.h"
#include "worker/source/mysql/decoding/charsets.h"
#include "worker/source/mysql/decoding/events.h"
#include "worker/source/mysql/schema/interpreter.h"

namespace vastcdc::mysql {

// Takes the statements out of one server's events. No I/O.
class StatementReader {
 public:
  // `charsets` has the name for each number of a collation.
  StatementReader(Dialect dialect, std::map<std::uint16_t, std::string> charsets)
      : dialect_(dialect), charset_names_(std::move(charsets)) {}
  [[nodiscard]] static StatementReader For(const Database& database);

  [[nodiscard]] static bool HasStatement(const Event& event);
  // Its text lasts as long as the event, and until the next call.
  [[nodiscard]] Statement Read(const Event& event);

 private:
  Dialect dialect_;
  std::map<std::uint16_t, std::string> charset_names_;
  Charsets charsets_;
  std::string scratch_;
};

}  // namespace vastcdc::mysql
