#include "worker/format/canal/flat_layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "worker/format/number_text.h"
#include "worker/format/operation_name.h"
#include "worker/model/json_text.h"

namespace vastcdc {
namespace {

// The text of a table's messages that is the same in each.
struct Envelope {
  std::string before_old;  // From "isDdl" to the name of "old".
  std::string after_old;   // From "pkNames" to the name of "ts".
};

Envelope RowEnvelope(const TableSchema& schema, const CanalColumns& columns) {
  std::vector<std::string> mysql_types;
  std::vector<std::string> sql_types;
  std::vector<std::string> key_names;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    const std::string name = JsonString(schema.columns[i].name);
    mysql_types.push_back(fmt::format("{}:{}", name, JsonString(columns.type(i).mysql_type)));
    sql_types.push_back(fmt::format("{}:{}", name, columns.type(i).sql_type));
    if (std::ranges::find(schema.key, i) != schema.key.end()) key_names.push_back(name);
  }
  return {fmt::format(R"(,"isDdl":false,"mysqlType":{{{}}},"old":)", Join(mysql_types, ",")),
          fmt::format(R"(,"pkNames":{},"sql":"","sqlType":{{{}}},"table":{},"ts":)",
                      key_names.empty() ? "null" : fmt::format("[{}]", Join(key_names, ",")),
                      Join(sql_types, ","), JsonString(schema.name.table))};
}

std::string AfterData(const TableName& table) {
  return fmt::format(R"(,"database":{},"es":)", JsonString(table.schema));
}

void WriteMessage(std::string& out, const std::string& after_data, const Envelope& envelope,
                  std::string_view type, const CanalMetadata& metadata, auto append_data,
                  auto append_old) {
  out += R"({"data":)";
  append_data();
  out += after_data;
  AppendNumber(out, Milliseconds(metadata.context.source.committed_at));
  out += R"(,"gtid":"","id":)";
  AppendNumber(out, metadata.id);
  out += envelope.before_old;
  append_old();
  out += envelope.after_old;
  AppendNumber(out, Milliseconds(metadata.context.sent_at));
  out.append(R"(,"type":")").append(type).append(R"("})");
}

class FlatLayout final : public CanalLayout {
 public:
  FlatLayout(const TableSchema& schema, const CanalColumns& columns)
      : name_(schema.name),
        columns_(columns),
        after_data_(AfterData(schema.name)),
        rows_(RowEnvelope(schema, columns)) {}

  CanalRow WriteOne(std::string& out, const Change& change, const CanalMetadata& metadata,
                    CanalBuffers& buffers) const override {
    Extent data;
    Extent old;
    Write(
        out, metadata, [&] { data = buffers.cells.AppendRow(out, columns_, change); },
        [&] { old = buffers.cells.AppendChanged(out, change); });
    return {data.In(out), old.In(out)};
  }

  void WriteMany(std::string& out, std::span<const CanalRow> rows,
                 const CanalMetadata& metadata) const override {
    if (metadata.operation == Operation::kTruncate) {
      return WriteFlatDdl(out, TruncateStatement(name_), metadata);
    }
    const auto append = [&](std::string_view CanalRow::* part) {
      for (const CanalRow& row : rows) out.append(row.*part).push_back(',');
      out.pop_back();
    };
    Write(out, metadata, [&] { append(&CanalRow::data); }, [&] { append(&CanalRow::old); });
  }

  [[nodiscard]] std::size_t envelope_size() const override {
    return after_data_.size() + rows_.before_old.size() + rows_.after_old.size() + kLooseBytes;
  }

 private:
  void Write(std::string& out, const CanalMetadata& metadata, auto append_data,
             auto append_old) const {
    const auto append_list = [&](bool present, auto append) {
      out += present ? "[" : "null";
      if (!present) return;
      append();
      out += ']';
    };
    WriteMessage(
        out, after_data_, rows_, SqlNameOf(metadata.operation), metadata,
        [&] { append_list(true, append_data); },
        [&] { append_list(metadata.operation == Operation::kUpdate, append_old); });
  }

  const TableName& name_;
  const CanalColumns& columns_;
  const std::string after_data_;
  const Envelope rows_;
};

}  // namespace

std::unique_ptr<CanalLayout> MakeFlatLayout(const TableSchema& schema,
                                            const CanalColumns& columns) {
  return std::make_unique<FlatLayout>(schema, columns);
}

void WriteFlatDdl(std::string& out, const DdlStatement& statement, const CanalMetadata& metadata) {
  const Envelope envelope{
      R"(,"isDdl":true,"mysqlType":null,"old":)",
      fmt::format(R"(,"pkNames":null,"sql":{},"sqlType":null,"table":{},"ts":)",
                  JsonString(statement.sql), JsonString(statement.table.table))};
  const auto append_null = [&] { out += "null"; };
  WriteMessage(out, AfterData(statement.table), envelope, CanalTypeOf(statement.type).name,
               metadata, append_null, append_null);
}

}  // namespace vastcdc
