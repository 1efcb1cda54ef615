#include "worker/tail/json_members.h"

#include <simdjson.h>

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc::tail {
namespace {

namespace ondemand = simdjson::ondemand;

ondemand::parser& SharedParser() {
  thread_local ondemand::parser parser;
  return parser;
}

std::string_view WholeTextOf(ondemand::value value) {
  const ondemand::json_type type = value.type();
  if (type == ondemand::json_type::object) return value.get_object().value().raw_json();
  if (type == ondemand::json_type::array) return value.get_array().value().raw_json();
  return value.raw_json_token();
}

}  // namespace

JsonMembers ParseMembers(std::string_view json) {
  if (!json.starts_with('{')) return {};
  const simdjson::padded_string input(json);
  JsonMembers members;
  try {
    ondemand::document document = SharedParser().iterate(input);
    for (ondemand::field field : document.get_object()) {
      const std::string_view name = field.unescaped_key();
      members.push_back({std::string(name), std::string(Trim(WholeTextOf(field.value())))});
    }
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
  return members;
}

const JsonMember* FindMember(const JsonMembers& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &JsonMember::name);
  return found == members.end() ? nullptr : &*found;
}

std::string_view JsonAt(const JsonMembers& members, std::string_view name) {
  const JsonMember* member = FindMember(members, name);
  return member == nullptr ? std::string_view() : member->json;
}

std::string PlainTextOf(std::string_view json) {
  if (json.size() < 2 || !json.starts_with('"')) return std::string(json);
  if (!Contains(json, "\\")) return std::string(json.substr(1, json.size() - 2));
  const simdjson::padded_string input(json);
  ondemand::document document;
  std::string_view text;
  const bool failed = SharedParser().iterate(input).get(document) != simdjson::SUCCESS ||
                      document.get_string().get(text) != simdjson::SUCCESS;
  return std::string(failed ? json : text);
}

}  // namespace vastcdc::tail
