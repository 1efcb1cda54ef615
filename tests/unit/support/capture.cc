#include "tests/unit/support/capture.h"

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "tests/unit/support/files.h"

namespace vastcdc {
namespace {

CaptureLine ParseLine(const nlohmann::json& json) {
  CaptureLine line{.connection = json.value("conn", ""),
                   .from_server = json.value("from", "") == "server",
                   .body = FromHex(json.value("hex", "")).value(),
                   .sql = json.value("sql", ""),
                   .comment = json.value("comment", "")};
  if (json.contains("type")) line.type = json["type"].get<std::string>()[0];
  for (const nlohmann::json& row : json.value("rows", nlohmann::json::array())) {
    auto& cells = line.rows.emplace_back();
    for (const nlohmann::json& cell : row) {
      cells.push_back(cell.is_null() ? std::nullopt : std::optional(cell.get<std::string>()));
    }
  }
  return line;
}

}  // namespace

std::vector<CaptureLine> ReadCapture(const std::string& name, const std::string& version) {
  const std::string text =
      ReadSourceFile("tests/data/captures/opengauss-" + version + "/" + name + ".jsonl");
  std::vector<CaptureLine> capture;
  for (const std::string_view line : Split(Trim(text), '\n')) {
    capture.push_back(ParseLine(nlohmann::json::parse(line)));
  }
  return capture;
}

std::vector<std::string> StreamFrames(const std::vector<CaptureLine>& capture, bool from_server) {
  std::vector<std::string> frames;
  for (const CaptureLine& line : capture) {
    if (line.type == 'd' && line.from_server == from_server) frames.push_back(line.body);
  }
  return frames;
}

}  // namespace vastcdc
