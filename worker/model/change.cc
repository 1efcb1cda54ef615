#include "worker/model/change.h"

#include <algorithm>

#include "worker/model/causes.h"
#include "worker/model/columns.h"

namespace vastcdc {

bool ChangesKey(const Change& change) {
  return change.operation == Operation::kUpdate && ChangesAny(change, change.schema->key);
}

Error ErrorFor(const Change& change, const Position& position, std::string_view commit) {
  const TableSchema& schema = *change.schema;
  const std::string where =
      fmt::format("in {}, {}", schema.name.ToString(), position.Describe(commit));
  const auto column = [&] { return schema.columns.at(change.error_column).name; };
  switch (change.row_error) {
    case RowError::kShape:
    case RowError::kMisread:
      return {kRowMismatch, "{} does not fit the table's {} columns", where, schema.columns.size()};
    case RowError::kNoKey:
      return {kKeyMissing, "{} does not say which row it concerns", where};
    case RowError::kEncoding:
      return {kBadText, "{} has text in {} that is not in the source's encoding", where, column()};
    case RowError::kValue:
      return {kBadValue, "{} has a value that does not fit the type of {}", where, column()};
    case RowError::kNone:
      break;
  }
  return {kInternalError, "{} has no row error", where};
}

}  // namespace vastcdc
