#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "worker/import/properties.h"

namespace vastcdc::import {

struct CanalFile {
  std::string path;
  std::string text;
};

// Whether it is a canal.properties, and not an instance's. Throws CanalFileUnusable.
[[nodiscard]] bool IsServerFile(const CanalFile& file);

// What one Canal instance runs with, and what has to be said about it. A getter throws
// BadCanalSetting, and takes an empty value for none.
class Settings {
 public:
  // `instance` may be null. Throws CanalFileUnusable.
  Settings(const std::vector<CanalFile>& of_server, const CanalFile* instance);

  [[nodiscard]] std::optional<std::string> Text(const std::string& key);
  [[nodiscard]] bool Flag(const std::string& key, bool otherwise);
  [[nodiscard]] std::optional<int> Number(const std::string& key, int least, int most);
  [[nodiscard]] std::optional<std::int64_t> LongNumber(const std::string& key);

  // Says that a setting is not carried over, or not exactly. `text` must hold no secret.
  void Note(const std::string& key, std::string_view text);
  // Those, and one for each setting that matters and that nobody has asked for.
  [[nodiscard]] std::vector<std::string> Notes() const;

  // Empty if no file is an instance's.
  [[nodiscard]] const std::string& instance_path() const { return instance_path_; }

 private:
  [[nodiscard]] const Property* Find(std::string_view key) const;
  // Replaces each ${key} and ${key:default}.
  [[nodiscard]] std::string Expand(const std::string& key, std::string_view text, int depth);
  [[noreturn]] void Refuse(const std::string& key, std::string_view fault) const;

  Properties server_;
  Properties instance_;
  std::string instance_path_;
  std::set<const Property*> read_;
  std::vector<std::string> notes_;
  int expansions_ = 0;
};

}  // namespace vastcdc::import
