#pragma once

#include <string>
#include <vector>

#include "common/base/table_name.h"
#include "common/spec/pipeline.h"
#include "worker/format/debezium/field.h"

namespace vastcdc::debezium {

// What stands around a key's or a value's payload: its schema, or nothing.
struct Wrapper {
  std::string before;
  std::string after;

  Wrapper(const Node& schema, bool shown);
};

// The start of the names in a table's schemas, which is Debezium's name for its topic.
[[nodiscard]] std::string SchemaName(const std::string& prefix, const TableName& table);

[[nodiscard]] Node KeyNode(const std::string& name, const std::vector<const Field*>& fields);
[[nodiscard]] Node EnvelopeNode(const std::string& name, const std::vector<Field>& fields,
                                Engine engine);
[[nodiscard]] Node TransactionKeyNode();
[[nodiscard]] Node TransactionValueNode();

}  // namespace vastcdc::debezium
