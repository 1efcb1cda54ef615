#include "common/spec/schema_check.h"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/spec/characters.h"
#include "common/spec/yaml.h"

namespace vastcdc {
namespace {

using nlohmann::json;

const json& SpecSchema() {
  static const json schema = [] {
    const std::vector<YamlDocument> crd = ParseYaml(
#include "crd.inc"
        , "the CRD");
    return crd.at(0).value.at(
        "/spec/versions/0/schema/openAPIV3Schema/properties/spec"_json_pointer);
  }();
  return schema;
}

bool MatchesPattern(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error(kInternalError, "the CRD's pattern {} does not compile", pattern);
  }
  const bool matches = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

std::vector<std::string> Keys(const json& object) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

std::string Suggest(const std::string& name, const std::vector<std::string>& candidates) {
  if (const auto nearest = NearestName(name, candidates)) {
    return fmt::format("Did you mean \"{}\"?", *nearest);
  }
  return fmt::format("Use one of: {}.", Join(candidates, ", "));
}

// What `value` should have been, or nothing if it is that.
std::optional<std::string> WantedType(const json& value, const json& schema) {
  const std::string type = schema.value("type", "");
  if (type == "object" && !value.is_object()) {
    if (!schema.contains("properties")) return "a mapping";
    return "a mapping, whose fields can be " + Join(Keys(schema["properties"]), ", ");
  }
  if (type == "array" && !value.is_array()) {
    return value.is_string() ? "a list; put [ and ] around it" : "a list, such as [a, b]";
  }
  if (type == "string" && !value.is_string()) return "text; put it in quotes";
  if (type == "integer" && !value.is_number_integer()) return "a whole number, without quotes";
  if (type == "boolean" && !value.is_boolean()) return "true or false, without quotes";
  if (type.empty() && !value.is_string() && !value.is_number_integer()) {
    return "a whole number, or text in quotes";
  }
  return std::nullopt;
}

class Checker {
 public:
  void Check(json& value, const json& schema, const std::string& path) {
    if (value.is_string()) {
      const auto unexpected = UnexpectedAtEnds(value.get_ref<const std::string&>());
      if (unexpected) return Add(path, *unexpected);
    }
    if (const auto wanted = WantedType(value, schema)) return Add(path, "must be " + *wanted + ".");
    if (value.is_object()) CheckObject(value, schema, path);
    if (value.is_array()) CheckArray(value, schema, path);
    if (value.is_string()) CheckString(value.get_ref<const std::string&>(), schema, path);
    if (value.is_number()) CheckRange(value, schema, "minimum", "maximum", path, "be", "");
  }

  std::vector<FieldProblem> TakeProblems() { return std::move(problems_); }

 private:
  void CheckObject(json& object, const json& schema, const std::string& path) {
    if (schema.value("x-kubernetes-preserve-unknown-fields", false)) return;
    // yaml-cpp takes a last line with a mistyped colon for a name without a value.
    std::erase_if(object.get_ref<json::object_t&>(), [](const auto& field) {
      return field.second.is_null() && !Contains(field.first, ":") && !UnexpectedIn(field.first);
    });
    if (schema.contains("additionalProperties")) {
      for (const auto& [name, value] : object.items()) {
        Check(value, schema["additionalProperties"], fmt::format("{}.{}", path, name));
      }
      return;
    }
    const json& fields = schema.at("properties");
    for (const auto& [name, field] : fields.items()) {
      if (field.contains("default")) object.emplace(name, field["default"]);
    }
    for (const auto& [name, value] : object.items()) {
      const std::string child = fmt::format("{}.{}", path, name);
      if (fields.contains(name)) {
        Check(value, fields[name], child);
      } else {
        Add(child, "no such field. " + Suggest(name, Keys(fields)));
      }
    }
    for (const std::string& name : schema.value("required", std::vector<std::string>())) {
      if (!object.contains(name)) Add(fmt::format("{}.{}", path, name), "is required. Add it.");
    }
    CheckRange(object.size(), schema, "minProperties", "maxProperties", path, "have",
               " of " + Join(Keys(fields), ", "));
  }

  void CheckArray(json& items, const json& schema, const std::string& path) {
    if (!CheckRange(items.size(), schema, "minItems", "maxItems", path, "have", " item(s)")) return;
    for (std::size_t i = 0; i < items.size(); ++i) {
      Check(items[i], schema.at("items"), fmt::format("{}[{}]", path, i));
    }
  }

  void CheckString(const std::string& text, const json& schema, const std::string& path) {
    // C libraries would silently use only the part before it.
    if (text.find('\0') != std::string::npos) return Add(path, "must not hold a NUL character.");
    const auto length = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
    if (!CheckRange(length, schema, "minLength", "maxLength", path, "have", " character(s)"))
      return;
    const auto choices = schema.value("enum", std::vector<std::string>());
    if (!choices.empty() && std::ranges::count(choices, text) == 0) {
      Add(path, "this value is not supported. " + Suggest(text, choices));
    }
    if (schema.contains("pattern") && !MatchesPattern(text, schema["pattern"])) {
      Add(path, UnexpectedIn(text).value_or(fmt::format("must match {}. {}",
                                                        schema["pattern"].get<std::string>(),
                                                        schema.value("description", ""))));
    }
  }

  bool CheckRange(const json& number, const json& schema, const char* low, const char* high,
                  const std::string& path, std::string_view verb, std::string_view unit) {
    const bool under = schema.contains(low) && number < schema[low];
    const bool over = schema.contains(high) && number > schema[high];
    if (under) Add(path, fmt::format("must {} at least {}{}.", verb, schema[low].dump(), unit));
    if (over) Add(path, fmt::format("must {} at most {}{}.", verb, schema[high].dump(), unit));
    return !under && !over;
  }

  void Add(const std::string& path, const std::string& text) {
    problems_.push_back({path, std::string(Trim(text))});
  }

  std::vector<FieldProblem> problems_;
};

}  // namespace

std::vector<FieldProblem> ApplySchema(json& spec) {
  Checker checker;
  checker.Check(spec, SpecSchema(), "spec");
  return checker.TakeProblems();
}

json DefaultsOf(const std::vector<std::string>& path) {
  const json* schema = &SpecSchema();
  for (const std::string& name : path) schema = &schema->at("properties").at(name);
  json object = json::object();
  Checker().Check(object, *schema, "");
  return object;
}

}  // namespace vastcdc
