#include "worker/import/cursor.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>
#include <vector>

#include "common/base/text.h"
#include "worker/import/causes.h"

namespace vastcdc::import {
namespace {

template <typename T>
T MemberOrEmpty(const nlohmann::json& object, const char* name) {
  return object.contains(name) && !object[name].is_null() ? object[name].get<T>() : T();
}

CanalPosition PositionOfCursor(const nlohmann::json& cursor) {
  const nlohmann::json& place = cursor.at("postion");  // Canal's spelling.
  const nlohmann::json::json_pointer server("/identity/sourceAddress");
  return {MemberOrEmpty<std::string>(place, "journalName"),
          MemberOrEmpty<std::int64_t>(place, "position"),
          MemberOrEmpty<std::int64_t>(place, "timestamp"),
          MemberOrEmpty<std::string>(place, "gtid"),
          cursor.contains(server) ? cursor[server].dump() : ""};
}

}  // namespace

bool IsEarlierInBinlog(const CanalPosition& a, const CanalPosition& b) {
  // The number in a file's name can outgrow its six digits.
  return std::tuple(a.file.size(), a.file, a.position) <
         std::tuple(b.file.size(), b.file, b.position);
}

bool IsCursorFile(const CanalFile& file) {
  return file.path.ends_with("meta.dat") || Trim(file.text).starts_with('{');
}

CanalPosition ReadCursor(const CanalFile& file) try {
  const auto root = nlohmann::json::parse(file.text);
  std::vector<CanalPosition> cursors;
  if (root.contains("postion")) cursors.push_back(PositionOfCursor(root));
  if (root.contains("clientDatas")) {
    for (const nlohmann::json& client : root["clientDatas"]) {
      if (!client.contains("cursor") || client["cursor"].is_null()) continue;
      cursors.push_back(PositionOfCursor(client["cursor"]));
    }
  }
  if (cursors.empty()) {
    throw Error(kCanalFileUnusable, "{} has no cursor, so Canal has sent nothing. Leave it out",
                file.path);
  }
  return std::ranges::min(cursors, IsEarlierInBinlog);
} catch (const nlohmann::json::exception&) {
  throw Error(kCanalFileUnusable, "{} is not a whole meta.dat of Canal's", file.path);
}

}  // namespace vastcdc::import
