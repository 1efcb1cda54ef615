#include "worker/format/avro/connect_schema.h"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "common/base/base64.h"
#include "common/base/text.h"
#include "worker/format/avro/causes.h"
#include "worker/format/avro/type.h"
#include "worker/format/utf16.h"
#include "worker/model/json_text.h"

namespace vastcdc::avro {
namespace {

// A registry knows a schema by its text, so the properties are in the converter's order.
class ConnectConverter {
 public:
  using Json = nlohmann::ordered_json;

  explicit ConnectConverter(std::string_view owner) : owner_(owner) {}

  Json Convert(const Json& connect, const std::string& space) {
    Json type = ConvertRequired(connect, space);
    if (!connect.at("optional").get<bool>()) return type;
    // A union's default is one of its first branch.
    return DefaultOf(connect).is_null() ? Json::array({"null", type}) : Json::array({type, "null"});
  }

 private:
  static constexpr std::string_view kConnectPrefix = "org.apache.kafka.connect.data.";

  // Null for none. JSON has no NaN, and bytes are the characters that have their numbers.
  static Json DefaultOf(const Json& connect) {
    Json value = connect.value("default", Json());
    const std::string type = connect.at("type");
    if (value.is_structured()) return nullptr;
    if (!value.is_string() || type == "string") return value;
    if (type != "bytes") return nullptr;
    std::string text = "\"";
    const std::string bytes = FromBase64(value.get<std::string>()).value();
    for (const char byte : bytes) AppendJsonLatin1(text, byte);
    return Json::parse(text + "\"");
  }

  // Returns the logical type, unless Avro's own rules would refuse it.
  static std::string AddDecimalProperties(Json& type, const Json& parameters) {
    constexpr int kUsualPrecision = 64;
    const int scale = ParseInteger<int>(parameters.value("scale", "")).value_or(0);
    const int precision = ParseInteger<int>(parameters.value("connect.decimal.precision", ""))
                              .value_or(kUsualPrecision);
    type["scale"] = scale;
    type["precision"] = precision;
    return scale >= 0 && scale <= precision ? "decimal" : "";
  }

  Json ConvertRequired(const Json& connect, const std::string& space) {
    static const std::map<std::string, std::string> renamed{
        {"int16", "int"}, {"int32", "int"}, {"int64", "long"}, {"struct", "record"}};
    static const std::map<std::string, std::string> logical_types{
        {"Date", "date"}, {"Time", "time-millis"}, {"Timestamp", "timestamp-millis"}};
    const std::string kind = connect.at("type");
    const std::string name = connect.value("name", "");
    Json type{{"type", renamed.contains(kind) ? renamed.at(kind) : kind}};
    if (kind == "array") type["items"] = Convert(connect.at("items"), space);
    if (kind == "struct") {
      const std::size_t dot = name.rfind('.');
      const std::string own_space = name.substr(0, dot);
      if (!defined_.insert(name).second) return own_space == space ? name.substr(dot + 1) : name;
      type["name"] = name.substr(dot + 1);
      if (own_space != space) type["namespace"] = own_space;
      type["fields"] = ConvertFields(connect.at("fields"), own_space);
    }
    const std::string own =
        name.starts_with(kConnectPrefix) ? name.substr(kConnectPrefix.size()) : "";
    std::string logical = logical_types.contains(own) ? logical_types.at(own) : "";
    if (own == "Decimal") logical = AddDecimalProperties(type, connect.at("parameters"));
    for (const std::string property : {"doc", "version", "parameters"}) {
      if (connect.contains(property)) type["connect." + property] = connect[property];
    }
    if (const Json value = DefaultOf(connect); !value.is_null()) type["connect.default"] = value;
    if (!name.empty()) type["connect.name"] = name;
    if (kind == "int16") type["connect.type"] = kind;
    if (!logical.empty()) type["logicalType"] = logical;
    return type.size() == 1 ? type["type"] : type;
  }

  Json ConvertFields(const Json& connect_fields, const std::string& space) {
    Json fields = Json::array();
    std::map<std::string, std::string> columns;
    for (const Json& connect : connect_fields) {
      const std::string column = connect.at("field");
      const std::string name = LegalName(column);
      if (const auto [other, is_new] = columns.emplace(name, column); !is_new) {
        throw Error(kNameCollision, "the columns {} and {} of {} would both be the Avro field {}",
                    Quote(other->second, '"'), Quote(column, '"'), owner_, name);
      }
      Json field{{"name", name}, {"type", Convert(connect, space)}};
      const Json value = DefaultOf(connect);
      if (!value.is_null() || connect.at("optional").get<bool>()) field["default"] = value;
      if (name != column) field[kColumnProperty] = column;
      fields.push_back(std::move(field));
    }
    return fields;
  }

  const std::string_view owner_;
  std::set<std::string> defined_;  // A record is defined once, and then named.
};

}  // namespace

std::string LegalName(std::string_view name) {
  std::string legal = name.empty() || IsDigit(name.front()) ? "_" : "";
  while (!name.empty()) {
    const Utf16 character = TakeUtf16(name);
    if (character.first < 0x80) {
      const auto ascii = static_cast<char>(character.first);
      legal += IsAlphanumeric(ascii) ? ascii : '_';
      continue;
    }
    legal += fmt::format("_u{:04x}", character.first);
    if (character.second != 0) legal += fmt::format("_u{:04x}", character.second);
  }
  return legal;
}

std::string FromConnectSchema(std::string_view connect_schema, std::string_view owner) {
  std::string schema =
      ConnectConverter(owner).Convert(nlohmann::ordered_json::parse(connect_schema), "").dump();
  // Apicurio 2 strips the quotes from this usual default of a json column, and then refuses it.
  constexpr std::string_view kEmptyObject = R"(:"{}")";
  for (std::size_t at = 0; (at = schema.find(kEmptyObject, at)) != schema.npos;) {
    schema.replace(at, kEmptyObject.size(), R"(:"\u007b}")");
  }
  return schema;
}

}  // namespace vastcdc::avro
