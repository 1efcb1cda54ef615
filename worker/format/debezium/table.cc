#include "worker/format/debezium/table.h"

#include <algorithm>

#include "common/base/log.h"
#include "worker/format/utf16.h"
#include "worker/model/json_text.h"

namespace vastcdc::debezium {
namespace {

bool StartsFourBytes(char c) { return static_cast<std::uint8_t>(c) >= 0xF0; }

std::vector<const Field*> KeyFields(const TableSchema& table, const std::vector<Field>& fields) {
  std::vector<const Field*> key;
  key.reserve(table.key.size());
  for (const std::size_t i : table.key)
    key.push_back(&*std::ranges::find(fields, i, &Field::column));
  return key;
}

}  // namespace

Table::Table(TablePlan table, const DebeziumSpec& options, Engine engine,
             const std::string& database)
    : plan(std::move(table)),
      fields(FieldsOf(plan, options)),
      key_fields(KeyFields(*plan.schema, fields)),
      key_wrapper(KeyNode(SchemaName(options.prefix, plan.schema->name), key_fields),
                  options.key_schemas && !options.avro),
      value_wrapper(EnvelopeNode(SchemaName(options.prefix, plan.schema->name), fields, engine),
                    options.schemas && !options.avro),
      collection(JsonString(plan.schema->name.schema + "." + plan.schema->name.table)),
      source_start(
          fmt::format(R"(,"source":{{"version":"vastcdc-{}","connector":"{}","name":{},"ts_ms":)",
                      VASTCDC_VERSION, engine == Engine::kMysql ? "mysql" : "postgresql",
                      JsonString(options.prefix))) {
  const std::string schema = JsonString(plan.schema->name.schema);
  const std::string name = JsonString(plan.schema->name.table);
  if (engine == Engine::kMysql) {
    source_database = fmt::format(R"(,"db":{},"sequence":null)", schema);
    source_table = R"(,"table":)" + name;
  } else {
    source_database = fmt::format(R"(,"db":{},"sequence":"[)", JsonString(database));
    source_table = fmt::format(R"(,"schema":{},"table":{},"txId":)", schema, name);
  }
  std::string scratch;
  UseJavaEscapes(key_wrapper.before, 0, scratch);
  for (const Field& field : fields) {
    if (field.form.can_refuse()) partial_fields.push_back(&field);
  }
}

std::size_t Table::extra_bytes() const {
  std::size_t bytes = key_wrapper.before.size() + value_wrapper.before.size() +
                      source_start.size() + source_database.size();
  for (const Field& field : fields) bytes += field.form.stand_in.size() + field.placeholder.size();
  return bytes;
}

void WarnOfOmissions(const Table& table) {
  const TablePlan& plan = table.plan;
  for (std::size_t i = 0; i < plan.schema->columns.size(); ++i) {
    if (std::ranges::count(table.fields, i, &Field::column) > 0) continue;
    const Column& column = plan.schema->columns[i];
    log::Warn(
        "messages leave out the column {} of {}, since it has the type {} and "
        "kafka.debezium.includeUnknownDatatypes is false",
        column.name, plan.schema->name.ToString(), column.type.declared);
  }
}

void UseJavaEscapes(std::string& json, std::size_t from, std::string& scratch) {
  const std::string_view added = std::string_view(json).substr(from);
  if (std::ranges::none_of(added, [](char c) { return c == '\\' || StartsFourBytes(c); })) return;
  std::string_view rest = scratch.assign(added);
  json.resize(from);
  while (!rest.empty()) {
    if (StartsFourBytes(rest[0])) {
      const Utf16 pair = TakeUtf16(rest);
      fmt::format_to(std::back_inserter(json), "\\u{:X}\\u{:X}", pair.first, pair.second);
      continue;
    }
    const std::size_t size = rest.starts_with("\\u00") ? 6 : rest.starts_with('\\') ? 2 : 1;
    json += rest.substr(0, size);
    if (size == 6 && json.back() >= 'a') json.back() = static_cast<char>(json.back() - 'a' + 'A');
    rest.remove_prefix(std::min(size, rest.size()));
  }
}

}  // namespace vastcdc::debezium
