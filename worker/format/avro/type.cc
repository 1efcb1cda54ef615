#include "worker/format/avro/type.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "worker/format/avro/shallow_json.h"
#include "worker/model/json_text.h"

namespace vastcdc::avro {
namespace {

constexpr int kDeepestType = 12;
constexpr std::size_t kLongestFieldName = 1024;

// It throws the library's exceptions where a member is missing or of another type.
class SchemaParser {
 public:
  using Json = nlohmann::json;
  using enum Type::Kind;

  TypePtr Parse(const Json& schema, const std::string& space) {
    if (schema.is_array()) return ParseUnion(schema, space);
    const std::string name = schema.is_object() ? schema.at("type") : schema;
    if (name == "record") return ParseRecord(schema, space);
    if (name == "array") {
      const TypePtr items = Parse(schema.at("items"), space);
      if (!TakesRoom(items)) return nullptr;
      return Finish({.kind = kArray, .name = "array of " + items->name, .inner = items});
    }
    static const std::map<std::string, Type::Kind> primitives{
        {"boolean", kBoolean}, {"int", kInt},     {"long", kLong},    {"float", kFloat},
        {"double", kDouble},   {"bytes", kBytes}, {"string", kString}};
    if (const auto found = primitives.find(name); found != primitives.end()) {
      const std::string meaning = schema.is_object() ? schema.value("connect.name", "") : "";
      return Finish(
          {found->second, meaning.empty() ? name : fmt::format("{} ({})", name, meaning)});
    }
    const auto record = records_.find(FullName(name, space));
    return record == records_.end() ? nullptr : record->second;
  }

 private:
  static std::string FullName(const std::string& name, const std::string& space) {
    return Contains(name, ".") ? name : space + "." + name;
  }

  static bool TakesRoom(const TypePtr& type) {
    return type && (type->kind != kRecord || !type->fields.empty());
  }

  static TypePtr Finish(Type type) {
    if (type.inner) type.depth = type.inner->depth + 1;
    for (const Type::Field& field : type.fields) {
      type.depth = std::max(type.depth, field.type->depth + 1);
    }
    return type.depth > kDeepestType ? nullptr : std::make_shared<const Type>(std::move(type));
  }

  TypePtr ParseUnion(const Json& branches, const std::string& space) {
    constexpr char kSecond = 2;  // The number 1, as a long.
    if (branches.size() != 2 || (branches[0] != "null" && branches[1] != "null")) return nullptr;
    const bool null_is_first = branches[0] == "null";
    const TypePtr inner = Parse(branches[null_is_first ? 1 : 0], space);
    if (!inner || inner->kind == kOptional) return nullptr;
    return Finish({.kind = kOptional,
                   .name = inner->name,
                   .inner = inner,
                   .null_branch = null_is_first ? '\0' : kSecond,
                   .value_branch = null_is_first ? kSecond : '\0'});
  }

  TypePtr ParseRecord(const Json& schema, const std::string& outer_space) {
    const std::string name = FullName(schema.at("name"), schema.value("namespace", outer_space));
    const std::string space = name.substr(0, name.rfind('.'));
    if (name.size() > 4 * kLongestFieldName || !schema.at("fields").is_array()) return nullptr;
    Type record{.name = name};
    for (const Json& field : schema.at("fields")) {
      const std::string column =
          field.at(field.contains(kColumnProperty) ? kColumnProperty : "name");
      const TypePtr type = Parse(field.at("type"), space);
      if (!TakesRoom(type) || column.size() > kLongestFieldName) return nullptr;
      record.fields.push_back({column, JsonString(column) + ":", type, field.contains("default")});
    }
    return records_[name] = Finish(std::move(record));
  }

  std::map<std::string, TypePtr> records_;  // Only whole ones, so none can hold itself.
};

// Discarded unless it is a record.
nlohmann::json LayoutOf(std::string_view schema) {
  if (!ParseSchema(schema)) return nlohmann::json::value_t::discarded;
  nlohmann::json fields = ParseShallowJson(schema).at("fields");
  const auto strip = [](nlohmann::json& type) {
    if (!type.is_object()) return;
    type.erase("connect.default");
    if (type.size() == 1) type = nlohmann::json(type.at("type"));
  };
  for (nlohmann::json& field : fields) {
    field.erase("default");
    field.erase(kColumnProperty);
    nlohmann::json& type = field.at("type");
    type.is_array() ? void(std::ranges::for_each(type, strip)) : strip(type);
  }
  return fields;
}

}  // namespace

const Type::Field* Type::Find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

TypePtr ParseSchema(std::string_view schema) try {
  TypePtr type = SchemaParser().Parse(ParseShallowJson(schema), "");
  return type && type->kind == Type::Kind::kRecord ? type : nullptr;
} catch (const nlohmann::json::exception&) {
  return nullptr;
}

bool SameLayout(std::string_view schema, std::string_view other) {
  const nlohmann::json layout = LayoutOf(schema);
  return !layout.is_discarded() && layout == LayoutOf(other);
}

}  // namespace vastcdc::avro
