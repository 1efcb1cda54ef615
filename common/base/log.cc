#include "common/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <mutex>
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

struct Footer {
  std::mutex mutex;
  std::string line;

  void Erase() const {
    if (!line.empty()) std::fputs("\r\x1b[K", stderr);
  }
  void Draw() const { std::fputs(line.c_str(), stderr); }
};

Footer& TheFooter() {
  static auto* const footer = new Footer();
  return *footer;
}

// A line that wraps could not be erased. No character is wider than its bytes are many.
std::string_view FitTerminal(std::string_view line) {
  winsize size{};
  std::size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
  while (width > 0 && width < line.size() && (line[width] & 0xC0) == 0x80) --width;
  return line.substr(0, width);
}

}  // namespace

void SetFooter(std::string_view line) {
  Footer& footer = TheFooter();
  const std::scoped_lock lock(footer.mutex);
  footer.Erase();
  footer.line = FitTerminal(line);
  footer.Draw();
}

void SetLevel(std::string_view name) {
  Logger().set_level(spdlog::level::from_str(std::string(name)));
}

void Write(Level level, std::string_view text) {
  constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                               spdlog::level::err};
  Footer& footer = TheFooter();
  const std::scoped_lock lock(footer.mutex);
  footer.Erase();
  Logger().log(kLevels.at(static_cast<std::size_t>(level)),
               spdlog::string_view_t(text.data(), text.size()));
  footer.Draw();
}

}  // namespace vastcdc::log
