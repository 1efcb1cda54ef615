#include <algorithm>
#include <array>

#include "common/base/base64.h"
#include "worker/format/buffer.h"
#include "worker/format/debezium/writers.h"
#include "worker/model/json_text.h"
#include "worker/model/value_text.h"

namespace vastcdc::debezium {
namespace {

bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes a text in double quotes, with backslashes as escapes, off the front of `rest`.
bool TakeQuoted(std::string_view& rest, std::string& content) {
  Recycle(content);
  if (!SkipPrefix(rest, "\"")) return false;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] == '"') {
      rest.remove_prefix(i + 1);
      return true;
    }
    if (rest[i] == '\\') ++i;
    content += rest.substr(i, 1);
  }
  return false;
}

// These two take what they append off the front of `rest`. `scratch` is for a quoted element.
bool AppendElement(std::string& out, const Form& array, std::string_view& rest, char delimiter,
                   std::string& scratch) {
  const bool quoted = rest.starts_with('"');
  if (quoted && !TakeQuoted(rest, scratch)) return false;
  const std::array ends{delimiter, '}'};
  const std::string_view text =
      quoted ? scratch : rest.substr(0, rest.find_first_of(ends.data(), 0, ends.size()));
  if (!quoted) rest.remove_prefix(text.size());
  if (!quoted && text == "NULL") {
    out += "null";
    return true;
  }
  const Form& element = array.element.front();
  // The source checks an array only as text.
  return FitsType(element.type, text) && element.write(out, element, text);
}

bool AppendArray(std::string& out, const Form& array, std::string_view& rest, int dimensions,
                 std::string& scratch) {
  if (dimensions == 0 || !SkipPrefix(rest, "{")) return false;
  const char delimiter = array.type.element.front().base_name == "box" ? ';' : ',';
  out += '[';
  for (bool first = true; !SkipPrefix(rest, "}"); first = false) {
    if (!first && !SkipPrefix(rest, {&delimiter, 1})) return false;
    if (!first) out += ',';
    const bool sound = rest.starts_with('{')
                           ? AppendArray(out, array, rest, dimensions - 1, scratch)
                           : AppendElement(out, array, rest, delimiter, scratch);
    if (!sound) return false;
  }
  out += ']';
  return true;
}

// The pairs of an hstore, such as "a"=>"1", "b"=>NULL, as a JSON object.
bool AppendPairs(std::string& json, std::string_view text, std::string& scratch) {
  json += '{';
  while (!text.empty()) {
    if (!TakeQuoted(text, scratch) || !SkipPrefix(text, "=>")) return false;
    AppendJsonString(json, scratch);
    if (SkipPrefix(text, "NULL")) {
      json += ":null";
    } else {
      if (!TakeQuoted(text, scratch)) return false;
      AppendJsonString(json += ':', scratch);
    }
    if (text.empty()) break;
    if (!SkipPrefix(text, ", ") || text.empty()) return false;
    json += ',';
  }
  json += '}';
  return true;
}

}  // namespace

std::string& ValueScratch() {
  thread_local std::string scratch;
  return scratch;
}

void AppendBase64String(std::string& out, std::string_view bytes) {
  AppendBase64(out += '"', bytes);
  out += '"';
}

bool WriteString(std::string& out, const Form& /*form*/, std::string_view text) {
  AppendJsonString(out, text);
  return true;
}

bool WriteUuid(std::string& out, const Form& /*form*/, std::string_view text) {
  constexpr std::size_t kWithoutHyphens = 32;
  const std::size_t start = (out += '"').size();
  out.append(text).append("\"");
  if (text.size() != kWithoutHyphens) return true;
  for (const std::size_t place : {8, 13, 18, 23}) out.insert(start + place, 1, '-');
  return true;
}

bool WriteHexBytes(std::string& out, const Form& form, std::string_view text) {
  const HexBytes hex = ParseHexBytes(text).value();
  std::string& scratch = ValueScratch();
  scratch.resize(hex.size());
  for (std::size_t i = 0; i < hex.size(); ++i) scratch[i] = hex[i];
  WriteBareBytes(out, form, scratch);
  Recycle(scratch);
  return true;
}

bool WriteBareBytes(std::string& out, const Form& form, std::string_view text) {
  if (form.binary == DebeziumSpec::Binary::kHex) {
    AppendHex(out += '"', text);
    out += '"';
    return true;
  }
  const auto start = static_cast<std::ptrdiff_t>(out.size());
  AppendBase64String(out, text);
  if (form.binary == DebeziumSpec::Binary::kBase64UrlSafe) {
    std::replace(out.begin() + start, out.end(), '+', '-');
    std::replace(out.begin() + start, out.end(), '/', '_');
  }
  return true;
}

bool WriteHstore(std::string& out, const Form& /*form*/, std::string_view text) {
  // The object is made at the end of `out`, and then gives way to the string that holds it.
  const std::size_t start = out.size();
  std::string& scratch = ValueScratch();
  const bool sound = AppendPairs(out, text, scratch);
  scratch.assign(out, start);
  out.resize(start);
  if (sound) AppendJsonString(out, scratch);
  Recycle(scratch);
  return sound;
}

bool WriteArray(std::string& out, const Form& form, std::string_view text) {
  // Bounds that do not start at 1 come first, as in [2:3]={7,8}.
  if (text.starts_with('[')) text.remove_prefix(text.find('=') + 1);
  constexpr int kMostDimensions = 6;  // As in the servers.
  // An element's writer has ValueScratch, or is this one again, so the buffer is taken out for now.
  thread_local std::string spare;
  std::string scratch = std::exchange(spare, {});
  const std::size_t start = out.size();
  const bool sound =
      AppendArray(out, form, text, form.nests ? kMostDimensions : 1, scratch) && text.empty();
  if (!sound) out.resize(start);
  Recycle(scratch);
  spare = std::move(scratch);
  return sound;
}

}  // namespace vastcdc::debezium
