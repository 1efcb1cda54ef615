#include "worker/tail/record_reader.h"

#include <algorithm>

namespace vastcdc::tail {
namespace {

JsonMembers CopyOf(std::span<const Member> row) {
  JsonMembers members;
  members.reserve(row.size());
  for (const auto& [name, value] : row) {
    members.push_back(
        {std::string(name), value.state == Value::State::kNull ? "null" : std::string(value.text)});
  }
  return members;
}

// Debezium's keys can come with their schemas.
JsonMembers ParseKey(std::string_view json) {
  JsonMembers members = ParseMembers(json);
  const bool is_wrapped = members.size() == 2 && JsonAt(members, "schema").starts_with('{') &&
                          JsonAt(members, "payload").starts_with('{');
  return is_wrapped ? ParseMembers(JsonAt(members, "payload")) : members;
}

std::vector<std::string> KeyColumnsOf(const MessageChange& change, const Record& record,
                                      const KnownTable* table) {
  std::vector<std::string> names;
  for (JsonMember& member : ParseKey(record.key.value_or(""))) {
    names.push_back(std::move(member.name));
  }
  // Only the record's key has the key's own order.
  if (names.empty() ||
      (!change.key_columns.empty() && !std::ranges::is_permutation(names, change.key_columns))) {
    names.assign(change.key_columns.begin(), change.key_columns.end());
  }
  if (!names.empty() || table == nullptr) return names;
  for (const std::size_t i : table->schema->key) names.push_back(table->schema->columns[i].name);
  return names;
}

void FillKeys(Delivery& delivery, const std::vector<std::string>& columns) {
  for (const std::string& name : columns) {
    const JsonMember* now = FindMember(delivery.after, name);
    const JsonMember* before = FindMember(delivery.before, name);
    if (now == nullptr && before == nullptr) continue;
    delivery.key.push_back(now != nullptr ? *now : *before);
    delivery.old_key.push_back(before != nullptr ? *before : *now);
  }
  if (delivery.old_key == delivery.key) delivery.old_key.clear();
}

bool FillFromDeadLetter(Delivery& delivery, std::string_view value) {
  const JsonMembers letter = ParseMembers(value);
  const auto text = [&](std::string_view name) { return PlainTextOf(JsonAt(letter, name)); };
  delivery.table = {text("schema"), text("table")};
  delivery.operation = text("operation");
  delivery.reason = text("reason");
  delivery.message = text("message");
  delivery.before = ParseMembers(JsonAt(letter, "before"));
  delivery.after = ParseMembers(JsonAt(letter, "after"));
  const JsonMembers key = ParseMembers(JsonAt(letter, "key"));
  std::vector<std::string> columns;
  std::ranges::transform(key, std::back_inserter(columns), &JsonMember::name);
  FillKeys(delivery, columns);
  delivery.key = key;  // The rows are left out of a letter that would be too large.
  return !delivery.reason.empty();
}

}  // namespace

bool RecordReader::Read(const BrowsedRecord& browsed, const TopicUse& use, const Take& take) {
  const Record& record = browsed.record;
  const Delivery common{.subscription = use.subscription->subscription.name,
                        .snapshot = record.snapshot,
                        .sent_at = browsed.sent_at,
                        .topic = std::string(record.topic),
                        .partition = record.partition.value_or(0),
                        .offset = browsed.offset,
                        .position = record.position};
  if (Delivery letter = common; use.dead_letters && FillFromDeadLetter(letter, record.value)) {
    take(letter, topics_.Find(*use.subscription, letter.table));
    return true;
  }
  const MessageReader::Take take_change = [&](const MessageChange& change) {
    Delivery delivery = common;
    delivery.table = {std::string(change.schema), std::string(change.table)};
    delivery.operation = change.operation;
    // The messages of a copy have the time of sending in that place.
    if (!record.snapshot) delivery.committed_at = change.committed_at;
    delivery.before = CopyOf(change.before);
    delivery.after = CopyOf(change.after);
    delivery.sql = change.sql;
    const KnownTable* table = topics_.Find(*use.subscription, delivery.table);
    FillKeys(delivery, KeyColumnsOf(change, record, table));
    if (!record.header.value.empty()) delivery.old_key = ParseKey(record.header.value);
    take(delivery, table);
  };
  for (auto& format : formats_) {
    if (!format->Read(record, take_change)) continue;
    std::swap(format, formats_.front());
    return true;
  }
  return false;
}

}  // namespace vastcdc::tail
