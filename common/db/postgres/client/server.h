#pragma once

#include <map>
#include <set>
#include <string>

#include "common/db/postgres/client/connection.h"

namespace vastcdc::db {

// What a server has. It is probed, since VastBase mixes features and its version says little.
struct Server {
  std::map<std::string, std::string> settings;  // Only those that matter here.
  std::set<std::string> features;               // Functions, and columns as "catalog.column".

  [[nodiscard]] bool Has(const std::string& feature) const { return features.contains(feature); }
  // Empty if the server has no such setting.
  [[nodiscard]] std::string Setting(const std::string& name) const;

  // Those of `wanted` that the server has: an unknown setting would end the connection.
  [[nodiscard]] std::map<std::string, std::string> Known(
      std::map<std::string, std::string> wanted) const;
};

// It means the same in every SQL mode, so it can tell which settings there are to pin.
[[nodiscard]] std::map<std::string, std::string> ProbeSettings(Connection& connection);
// The session must have SqlSettings.
[[nodiscard]] std::set<std::string> ProbeFeatures(Connection& connection);

}  // namespace vastcdc::db
