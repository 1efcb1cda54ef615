#include "tests/unit/simulation/consumer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace vastcdc::simulation {
namespace {

Row WithValues(Row row, const nlohmann::json& values) {
  for (const auto& [name, field] :
       {std::pair{"id", &Row::id}, {"value", &Row::value}, {"large", &Row::large}}) {
    if (values.contains(name) && values[name].is_string()) {
      row.*field = std::stoi(values[name].get<std::string>());
    }
  }
  return row;
}

void ApplyWithoutKey(const Message& message, Rows& rows) {
  if (message.type != "INSERT") rows.extract(message.old);
  if (message.type != "DELETE") rows.insert(message.row);
}

void ApplyByKey(const Message& message, Rows& rows) {
  const auto found = std::ranges::find(rows, message.old.id, &Row::id);
  if (message.type == "INSERT") {
    if (found != rows.end()) rows.erase(found);
    rows.insert(message.row);
  } else if (found != rows.end()) {
    Row row = message.row;
    if (!message.has_large) row.large = found->large;
    rows.erase(found);
    if (message.type != "UPDATE") return;
    std::erase_if(rows, [&](const Row& other) { return other.id == row.id; });
    rows.insert(row);
  }
}

}  // namespace

void PrintTo(const Message& message, std::ostream* out) {
  *out << fmt::format("\n{}/{}/{} table {} {}{} {} to {}", message.position.generation,
                      message.position.sequence, message.position.ordinal, message.table,
                      message.type, message.snapshot ? " (snapshot)" : "", message.old.id,
                      message.row.id);
}

std::vector<Message> ReadMessages(const MemoryBroker& broker, std::string_view topic_prefix) {
  const std::map<std::string, TableId> tables{
      {"keyed", kKeyed}, {"toasted", kToasted}, {"keyless", kKeyless}};
  std::vector<Message> messages;
  for (const KeptRecord& record : broker.records) {
    if (!record.topic.starts_with(topic_prefix)) continue;
    const auto json = nlohmann::json::parse(record.value);
    if (json.at("type") == "TRUNCATE") {
      messages.push_back(
          {tables.at(json.at("table")), "TRUNCATE", record.position, record.snapshot});
      continue;
    }
    const nlohmann::json& data = json.at("data").at(0);
    const Row row = WithValues({}, data);
    messages.push_back({tables.at(json.at("table")), json.at("type"), record.position,
                        record.snapshot, row, data.contains("large") && data["large"].is_string(),
                        json.at("old").is_null() ? row : WithValues(row, json["old"].at(0))});
  }
  return messages;
}

Rows Replicate(const std::vector<Message>& messages, TableId table) {
  Rows rows;
  Position last;
  for (const Message& message : messages) {
    if (message.table != table || message.position <= last) continue;
    last = message.position;
    if (message.type == "TRUNCATE") {
      rows.clear();
    } else {
      table == kKeyless ? ApplyWithoutKey(message, rows) : ApplyByKey(message, rows);
    }
  }
  return rows;
}

}  // namespace vastcdc::simulation
