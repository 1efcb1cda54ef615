#include <algorithm>
#include <array>
#include <utility>

#include "worker/source/postgres/decoding/json_input.h"
#include "worker/source/postgres/decoding/named_decoder.h"

namespace vastcdc::postgres {
namespace {

constexpr db::Oid kByteaOid = 17;
constexpr std::array<db::Oid, 3> kTypesWithNan{700, 701, 1700};  // float4, float8, numeric

class Wal2jsonDecoder : public NamedDecoder {
 public:
  explicit Wal2jsonDecoder(bool nan_is_null) : nan_is_null_(nan_is_null) {}

  NamedMessage Decode(std::string_view message, Lsn /*lsn*/) override {
    // From pg_logical_emit_message. It can hold any bytes, and come outside a transaction.
    if (message.starts_with(R"({"action":"M")")) return IgnoredMessage();
    return json_.Parse(message, "wal2json", [&](Object& object) { return Read(object); });
  }

 private:
  using Object = simdjson::ondemand::object;

  NamedMessage Read(Object& object) {
    const std::string_view action = json_.Text(object.find_field("action"));
    if (action == "I") return ReadRow(Operation::kInsert, object);
    if (action == "U") return ReadRow(Operation::kUpdate, object);
    if (action == "D") return ReadRow(Operation::kDelete, object);
    if (action == "T") return NamedTruncate{{ReadName(object)}};
    if (action != "B" && action != "C") throw Error(kBadMessage, "wal2json sent an unknown action");
    const std::uint64_t xid = object.find_field("xid").get_uint64();
    const WallTime time = ParseCommitTime(json_.Text(object.find_field("timestamp")));
    const Lsn commit_lsn = ReadLsn(object, "lsn");
    if (action == "B") return BeginMessage{.commit_lsn = commit_lsn, .time = time, .xid = xid};
    return CommitMessage{commit_lsn, ReadLsn(object, "nextlsn"), time, xid};
  }

  Lsn ReadLsn(Object& object, const char* key) {
    if (const auto lsn = Lsn::Parse(json_.Text(object.find_field(key)))) return *lsn;
    throw Error(kBadMessage, "wal2json sent a bad {}", key);
  }

  SentName ReadName(Object& object) {
    return {json_.Text(object.find_field("schema")), json_.Text(object.find_field("table"))};
  }

  NamedRow ReadRow(Operation operation, Object& object) {
    const SentName table = ReadName(object);
    new_fields_.clear();
    old_fields_.clear();
    if (operation != Operation::kDelete) {
      for (Object column : object.find_field("columns")) ReadField(column, new_fields_);
    }
    if (operation != Operation::kInsert) {
      auto identity = object.find_field("identity");
      if (identity.error() != simdjson::NO_SUCH_FIELD) {
        for (Object column : identity) ReadField(column, old_fields_);
      }
    }
    return {operation, table, old_fields_, new_fields_, operation == Operation::kUpdate};
  }

  void ReadField(Object& column, std::vector<Field>& fields) {
    Field& field = fields.emplace_back();
    field.name = json_.Text(column.find_field("name"));
    // It is printed with a sign.
    field.type = static_cast<db::Oid>(std::int64_t(column.find_field("typeoid").get_int64()));
    field.value = ReadValue(column.find_field("value"), field.type);
    if (nan_is_null_ && field.value.state == Value::State::kNull &&
        std::ranges::count(kTypesWithNan, field.type) > 0) {
      field.value = {Value::State::kText, "null"};
    }
  }

  Value ReadValue(simdjson::ondemand::value value, db::Oid type) {
    constexpr Value::State kText = Value::State::kText;
    // A number keeps its own digits.
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) {
      const std::string_view text = json_.Text(value);
      return {kText, type == kByteaOid ? json_.arena().Concatenate("\\x", text) : text};
    }
    if (token == "null") return {};
    if (token == "true" || token == "false") return {kText, token.substr(0, 1)};
    if (token.find_first_not_of("0123456789+-eE.") != std::string_view::npos) {
      throw Error(kBadMessage, "wal2json sent an unknown kind of value");
    }
    return {kText, token};
  }

  const bool nan_is_null_;
  JsonInput json_;
  std::vector<Field> old_fields_;
  std::vector<Field> new_fields_;
};

}  // namespace

std::unique_ptr<NamedDecoder> MakeWal2jsonDecoder(bool nan_is_null) {
  return std::make_unique<Wal2jsonDecoder>(nan_is_null);
}

}  // namespace vastcdc::postgres
