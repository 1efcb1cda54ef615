#pragma once

#include <string_view>

#include "worker/format/format.h"

namespace vastcdc::debezium {

// The value of source.snapshot.
[[nodiscard]] inline std::string_view SnapshotMark(const ChangeContext& context) {
  if (context.origin != Origin::kCopy) return "false";
  const CopyMarks& marks = context.marks;
  if (marks.last_of_all) return "last";
  if (marks.last_of_table) return "last_in_data_collection";
  if (marks.first_of_all) return "first";
  return marks.first_of_table ? "first_in_data_collection" : "true";
}

}  // namespace vastcdc::debezium
