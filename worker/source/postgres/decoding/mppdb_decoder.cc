#include <utility>

#include "common/base/text.h"
#include "worker/source/postgres/decoding/json_input.h"
#include "worker/source/postgres/decoding/named_decoder.h"

namespace vastcdc::postgres {
namespace {

// It never quotes the message, which holds values.
[[noreturn]] void ThrowBadLine(std::string_view what) {
  throw Error(kBadMessage, "mppdb_decoding sent a bad {}", what);
}

bool Skip(std::string_view& rest, std::string_view lead) {
  if (!rest.starts_with(lead)) return false;
  rest.remove_prefix(lead.size());
  return true;
}

std::string_view TakeUntil(std::string_view& rest, std::string_view mark) {
  const std::string_view taken = rest.substr(0, rest.find(mark));
  rest.remove_prefix(taken.size());
  if (!Skip(rest, mark)) ThrowBadLine("COMMIT");
  return taken;
}

std::uint64_t NumberOf(std::string_view text, std::string_view what) {
  const auto number = ParseInteger<std::uint64_t>(text);
  if (!number) ThrowBadLine(what);
  return *number;
}

class MppdbDecoder : public NamedDecoder {
 public:
  NamedMessage Decode(std::string_view line, Lsn lsn) override {
    if (line.starts_with('{')) {
      return json_.Parse(line, "mppdb_decoding", [&](Object& object) { return ReadRow(object); });
    }
    if (Skip(line, "BEGIN ")) {
      return BeginMessage{.xid = NumberOf(line, "BEGIN"), .announces_commit = false};
    }
    if (Skip(line, "COMMIT ")) {
      const std::uint64_t xid = NumberOf(TakeUntil(line, " (at "), "COMMIT");
      const WallTime time = ParseCommitTime(TakeUntil(line, ") CSN "));
      return CommitMessage{lsn, lsn, time, xid, NumberOf(line, "COMMIT")};
    }
    if (Skip(line, "table ")) return ReadTruncate(line);
    if (line.starts_with("prefix: ")) return IgnoredMessage();  // The text of a DDL statement.
    ThrowBadLine("kind of message");
  }

 private:
  using Object = simdjson::ondemand::object;

  NamedTruncate ReadTruncate(std::string_view rest) {
    json_.arena().Reset(rest.size());
    NamedTruncate truncate{{TakeTable(rest)}};
    while (Skip(rest, ", ")) truncate.tables.push_back(TakeTable(rest));
    if (!rest.starts_with(": TRUNCATE:")) ThrowBadLine("TRUNCATE");
    return truncate;
  }

  SentName TakeTable(std::string_view& rest) {
    const std::string_view schema = json_.arena().TakeName(rest);
    if (!Skip(rest, ".")) ThrowBadLine("table name");
    return {schema, json_.arena().TakeName(rest)};
  }

  NamedRow ReadRow(Object& object) {
    std::string_view name = json_.Text(object.find_field("table_name"));
    NamedRow row{.table = TakeTable(name)};
    if (!name.empty()) ThrowBadLine("table name");
    const std::string_view verb = json_.Text(object.find_field("op_type"));
    if (verb == "UPDATE") {
      row.operation = Operation::kUpdate;
    } else if (verb == "DELETE") {
      row.operation = Operation::kDelete;
    } else if (verb != "INSERT") {
      ThrowBadLine("op_type");
    }
    row.new_fields = ReadFields(object, {"columns_name", "columns_type", "columns_val"}, new_);
    row.old_fields = ReadFields(object, {"old_keys_name", "old_keys_type", "old_keys_val"}, old_);
    return row;
  }

  struct Keys {
    std::string_view names;
    std::string_view types;
    std::string_view values;
  };

  std::span<const Field> ReadFields(Object& object, const Keys& keys, std::vector<Field>& fields) {
    fields.clear();
    for (simdjson::ondemand::value name : object.find_field(keys.names)) {
      fields.push_back({.name = json_.arena().Name(json_.Text(name))});
    }
    const auto fill = [&](std::string_view key, const auto& set) {
      std::size_t count = 0;
      for (simdjson::ondemand::value item : object.find_field(key)) {
        if (count == fields.size()) ThrowBadLine(key);
        set(fields[count++], json_.Text(item));
      }
      if (count != fields.size()) ThrowBadLine(key);
    };
    fill(keys.types, [](Field& field, std::string_view text) { field.type_name = text; });
    fill(keys.values, [&](Field& field, std::string_view text) { field.value = ValueOf(text); });
    return fields;
  }

  // From an SQL literal. Only a word without quotes has a meaning of its own.
  Value ValueOf(std::string_view literal) {
    constexpr Value::State kText = Value::State::kText;
    if (literal.starts_with("B'")) literal.remove_prefix(1);
    if (literal.starts_with('\'')) {
      const std::string_view text = json_.arena().TakeQuoted(literal);
      if (!literal.empty()) ThrowBadLine("literal");
      return {kText, text};
    }
    if (literal == "null") return {};
    if (literal == "unchanged-toast-datum") return {.state = Value::State::kUnchanged};
    return {kText, literal == "true" || literal == "false" ? literal.substr(0, 1) : literal};
  }

  JsonInput json_;
  std::vector<Field> old_;
  std::vector<Field> new_;
};

}  // namespace

std::unique_ptr<NamedDecoder> MakeMppdbDecoder() { return std::make_unique<MppdbDecoder>(); }

}  // namespace vastcdc::postgres
