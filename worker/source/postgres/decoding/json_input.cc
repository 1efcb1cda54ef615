#include "worker/source/postgres/decoding/json_input.h"

namespace vastcdc::postgres {

void JsonInput::Load(std::string_view message) {
  if (size_ > kLargestKeptMessage && message.size() <= kLargestKeptMessage) {
    parser_ = simdjson::ondemand::parser();
    std::string().swap(padded_);
  }
  arena_.Reset(message.size());
  widened_ = !simdjson::validate_utf8(message);
  padded_.assign(widened_ ? "" : message);
  for (const char c : widened_ ? message : "") {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) padded_ += static_cast<char>(0xC0U | (byte >> 6U));
    padded_ += static_cast<char>(byte >= 0x80 ? byte & 0xBFU : byte);
  }
  size_ = padded_.size();
  padded_.append(simdjson::SIMDJSON_PADDING, ' ');
}

}  // namespace vastcdc::postgres
