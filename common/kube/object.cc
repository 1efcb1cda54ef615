#include "common/kube/object.h"

#include <nlohmann/json.hpp>

namespace vastcdc::kube {

const Json* FieldAt(const Json& object, FieldPath path) {
  const Json* field = &object;
  for (const std::string_view name : path) {
    const auto found = field->find(name);
    if (found == field->end()) return nullptr;
    field = &*found;
  }
  return field;
}

std::string TextAt(const Json& object, FieldPath path) {
  const Json* field = FieldAt(object, path);
  return field != nullptr && field->is_string() ? field->get<std::string>() : "";
}

std::optional<std::int64_t> IntegerAt(const Json& object, FieldPath path) {
  const Json* field = FieldAt(object, path);
  if (field == nullptr || !field->is_number_integer()) return std::nullopt;
  return field->get<std::int64_t>();
}

ObjectKey KeyOf(const Json& object) {
  return {TextAt(object, {"metadata", "namespace"}), TextAt(object, {"metadata", "name"})};
}

std::string UidOf(const Json& object) { return TextAt(object, {"metadata", "uid"}); }

std::string VersionOf(const Json& object) {
  return TextAt(object, {"metadata", "resourceVersion"});
}

}  // namespace vastcdc::kube
