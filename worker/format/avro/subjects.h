#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "worker/format/avro/registry.h"

namespace vastcdc::avro {

// A schema, and the subject that it is to be a version of.
struct Subject {
  std::string name;
  std::string schema;
  std::string owner;  // For messages, such as the table's name.
  bool is_key = false;
};

// Gets the ids of schemas, and asks the registry once for each. For any number of threads.
//
// A key's bytes choose its partition, and begin with the id. So a key takes the id of any version
// that has the same layout, and a new default or a new name of its table moves no row.
class Subjects {
 public:
  explicit Subjects(std::shared_ptr<Registry> registry) : registry_(std::move(registry)) {}

  // Registers the schema if it is new. Throws SchemaRefused, and what the registry's client throws.
  [[nodiscard]] SchemaId IdOf(const Subject& subject);
  // Throws what IdOf would, as far as that shows without registering.
  void Probe(const Subject& subject);

 private:
  [[nodiscard]] std::optional<SchemaId> Find(const Subject& subject);
  [[nodiscard]] SchemaId Register(const Subject& subject);
  [[nodiscard]] Error Refusal(const Subject& subject, const Registry::Verdict& verdict);

  const std::shared_ptr<Registry> registry_;
  std::mutex mutex_;
  std::map<std::string, SchemaId> ids_;  // By a hash of the subject and the schema.
};

}  // namespace vastcdc::avro
