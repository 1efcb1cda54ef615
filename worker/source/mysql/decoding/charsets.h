#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/db/transcoder.h"

namespace vastcdc::mysql {

[[nodiscard]] bool IsSupportedCharset(const std::string& charset);

// Converters from MySQL's character sets to UTF-8. For one thread.
class Charsets {
 public:
  // The charset must be supported. The result lasts as long as this.
  [[nodiscard]] db::Converter& From(const std::string& charset);

 private:
  std::map<std::string, std::unique_ptr<db::Converter>> converters_;
};

}  // namespace vastcdc::mysql
