#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vastcdc::avro {

// The property of a field that has its column's name, where Avro does not allow that name.
inline constexpr const char* kColumnProperty = "vastcdc.column";

struct Type;
using TypePtr = std::shared_ptr<const Type>;

// As much of Avro as the schemas of Kafka Connect need. Immutable, and without cycles.
struct Type {
  enum class Kind {
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kArray,
    kRecord,
    kOptional,  // A union of null and one other type.
  };

  struct Field {
    std::string name;   // The column's.
    std::string label;  // That as JSON, and a colon.
    TypePtr type;
    bool has_default = false;
  };

  Kind kind = Kind::kRecord;
  std::string name;  // For people, such as "long (io.debezium.time.MicroTime)".
  std::vector<Field> fields;
  TypePtr inner;         // An array's items, or what is optional.
  char null_branch = 0;  // This and the next: as an optional value has them in front.
  char value_branch = 0;
  int depth = 1;

  [[nodiscard]] const Type& required() const { return kind == Kind::kOptional ? *inner : *this; }
  [[nodiscard]] const Field* Find(std::string_view field) const;
};

// Null unless `schema` is a record of those types. Each value within it takes at least a byte, so
// reading ends in proportion to the input.
[[nodiscard]] TypePtr ParseSchema(std::string_view schema);

// Whether they differ at most in their defaults and in the record's own name, and so give a key the
// same bytes and the same meaning.
[[nodiscard]] bool SameLayout(std::string_view schema, std::string_view other);

}  // namespace vastcdc::avro
