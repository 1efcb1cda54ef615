#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vastcdc {

// One line of a recording in tests/data/captures, whose README gives the meaning of each field.
struct CaptureLine {
  std::string connection;
  bool from_server = false;
  std::optional<char> type;  // Set for protocol messages; NUL for the start-up packet.
  std::string body;
  std::string sql;
  std::vector<std::vector<std::optional<std::string>>> rows;
  std::string comment;
};

// `name` is such as "pgoutput-dml".
std::vector<CaptureLine> ReadCapture(const std::string& name, const std::string& version = "6.0.2");

// The payloads of one side's CopyData messages.
std::vector<std::string> StreamFrames(const std::vector<CaptureLine>& capture, bool from_server);

}  // namespace vastcdc
