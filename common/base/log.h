#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

// Logging to standard error, from any thread. spdlog stays out of headers: it is slow to compile.
namespace vastcdc::log {

enum class Level { kDebug, kInfo, kWarn, kError };

// Takes "debug", "info", "warn" or "error".
void SetLevel(std::string_view name);
// Keeps `line` below the log, on a terminal. An empty one removes it.
void SetFooter(std::string_view line);
void Write(Level level, std::string_view text);

template <typename... Args>
void Debug(fmt::format_string<Args...> text, Args&&... args) {
  Write(Level::kDebug, fmt::format(text, std::forward<Args>(args)...));
}
template <typename... Args>
void Info(fmt::format_string<Args...> text, Args&&... args) {
  Write(Level::kInfo, fmt::format(text, std::forward<Args>(args)...));
}
template <typename... Args>
void Warn(fmt::format_string<Args...> text, Args&&... args) {
  Write(Level::kWarn, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace vastcdc::log
