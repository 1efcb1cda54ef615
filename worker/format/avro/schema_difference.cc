#include "worker/format/avro/schema_difference.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace vastcdc::avro {
namespace {

constexpr std::size_t kMostDifferencesNamed = 8;

void AddDifferences(std::vector<std::string>& found, const Type& before, const Type& after) {
  for (const Type::Field& field : after.fields) {
    const std::string name = Quote(field.name, '"');
    const Type::Field* was = before.Find(field.name);
    if (was == nullptr) {
      found.push_back(
          fmt::format("adds {}{}", name, field.has_default ? "" : " without a default"));
      continue;
    }
    if (was->type->name != field.type->name) {
      found.push_back(
          fmt::format("changes {} from {} to {}", name, was->type->name, field.type->name));
    }
    const bool is_optional = field.type->kind == Type::Kind::kOptional;
    if (is_optional != (was->type->kind == Type::Kind::kOptional)) {
      found.push_back(fmt::format("makes {} {}", name, is_optional ? "nullable" : "NOT NULL"));
    }
  }
  for (const Type::Field& field : before.fields) {
    if (after.Find(field.name) == nullptr) found.push_back("drops " + Quote(field.name, '"'));
  }
}

// Null unless it is an envelope.
const Type* PartOf(const Type& envelope, std::string_view part) {
  const Type::Field* field = envelope.name.ends_with(".Envelope") ? envelope.Find(part) : nullptr;
  return field == nullptr ? nullptr : &field->type->required();
}

}  // namespace

std::string DescribeDifference(const Type& before, const Type& after) {
  std::vector<std::string> found;
  const Type* old_row = PartOf(before, "after");
  const Type* new_row = PartOf(after, "after");
  const Type* old_source = PartOf(before, "source");
  const Type* new_source = PartOf(after, "source");
  if (old_row == nullptr || new_row == nullptr || old_source == nullptr || new_source == nullptr) {
    AddDifferences(found, before, after);
  } else {
    AddDifferences(found, *old_row, *new_row);
    if (old_source->name != new_source->name) {
      found.push_back(
          fmt::format("changes the source from {} to {}", old_source->name, new_source->name));
    }
  }
  if (before.name != after.name)
    found.push_back(fmt::format("renames {} to {}", before.name, after.name));
  if (const std::size_t count = found.size(); count > kMostDifferencesNamed) {
    found.resize(kMostDifferencesNamed);
    found.push_back(fmt::format("and {} more", count - kMostDifferencesNamed));
  }
  return Join(found, ", ");
}

}  // namespace vastcdc::avro
