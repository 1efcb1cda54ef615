#include "worker/source/postgres/stream/history.h"

#include "common/base/text.h"

namespace vastcdc::postgres {

std::optional<Lsn> FindFork(std::string_view history, std::uint32_t timeline) {
  for (const std::string_view line : Split(history, '\n')) {
    const std::vector<std::string_view> fields = Split(line, '\t');
    if (fields.size() >= 2 && ParseInteger<std::uint32_t>(fields[0]) == timeline) {
      return Lsn::Parse(fields[1]);
    }
  }
  return std::nullopt;
}

}  // namespace vastcdc::postgres
