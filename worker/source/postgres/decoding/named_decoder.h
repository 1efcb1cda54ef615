#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "worker/source/postgres/decoding/pgoutput.h"

// The plugins that describe no table beforehand, and instead name the table and the columns in each
// row. No I/O. Names and values are in the database's encoding, and values in pgoutput's forms.
namespace vastcdc::postgres {

struct SentName {
  std::string_view schema;
  std::string_view table;
};

struct Field {
  std::string_view name;
  db::Oid type = 0;            // Zero if the plugin names the type instead.
  std::string_view type_name;  // As format_type gives it without a modifier.
  Value value;
};

struct NamedRow {
  Operation operation = Operation::kInsert;
  SentName table;
  std::span<const Field> old_fields;  // Only the columns that were logged.
  std::span<const Field> new_fields;
  bool omits_unchanged = false;  // `new_fields` lacks the large values that an update left alone.
};

struct NamedTruncate {
  std::vector<SentName> tables;
};

using NamedMessage =
    std::variant<BeginMessage, CommitMessage, NamedRow, NamedTruncate, IgnoredMessage>;

class NamedDecoder {
 public:
  virtual ~NamedDecoder() = default;

  // For the payload of the frame at `lsn`. Throws BadMessage. The message lasts as long as the
  // payload, and until the next call.
  [[nodiscard]] virtual NamedMessage Decode(std::string_view payload, Lsn lsn) = 0;
};

// Format version 2, with xids, timestamps, LSNs and type ids, and no type names. With
// `nan_is_null`, a null where NaN could be fails the check of its type.
[[nodiscard]] std::unique_ptr<NamedDecoder> MakeWal2jsonDecoder(bool nan_is_null);
// mppdb_decoding, with xids and timestamps.
[[nodiscard]] std::unique_ptr<NamedDecoder> MakeMppdbDecoder();

}  // namespace vastcdc::postgres
