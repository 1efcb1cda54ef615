#include "common/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <array>
#include <memory>
#include <string>

namespace vastcdc::log {
namespace {

spdlog::logger& Logger() {
  // Never destroyed: library threads may still log while the process exits.
  static auto* const logger = [] {
    auto* made = new spdlog::logger("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return *logger;
}

}  // namespace

void SetLevel(std::string_view name) {
  Logger().set_level(spdlog::level::from_str(std::string(name)));
}

void Write(Level level, std::string_view text) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  Logger().log(kLevels.at(static_cast<std::size_t>(level)),
               spdlog::string_view_t(text.data(), text.size()));
}

}  // namespace vastcdc::log
