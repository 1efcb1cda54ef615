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

class FlatLayout final : public CanalLayout {
 public:
  FlatLayout(const TableSchema& schema, const CanalColumns& columns)
      : columns_(columns),
        after_data_(fmt::format(R"(,"database":{},"es":)", JsonString(schema.name.schema))),
        rows_(RowEnvelope(schema, columns)),
        truncate_{
            R"(,"isDdl":true,"mysqlType":null,"old":)",
            fmt::format(R"(,"pkNames":null,"sql":{},"sqlType":null,"table":{},"ts":)",
                        JsonString(TruncateSql(schema.name)), JsonString(schema.name.table))} {}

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
    const bool has_rows = metadata.operation != Operation::kTruncate;
    const Envelope& envelope = has_rows ? rows_ : truncate_;
    out += R"({"data":)";
    append_list(has_rows, append_data);
    out += after_data_;
    AppendNumber(out, Milliseconds(metadata.context.source.committed_at));
    out += R"(,"gtid":"","id":)";
    AppendNumber(out, metadata.id);
    out += envelope.before_old;
    append_list(metadata.operation == Operation::kUpdate, append_old);
    out += envelope.after_old;
    AppendNumber(out, Milliseconds(metadata.context.sent_at));
    out.append(R"(,"type":")").append(SqlNameOf(metadata.operation)).append(R"("})");
  }

  const CanalColumns& columns_;
  const std::string after_data_;
  const Envelope rows_;
  const Envelope truncate_;
};

}  // namespace

std::unique_ptr<CanalLayout> MakeFlatLayout(const TableSchema& schema,
                                            const CanalColumns& columns) {
  return std::make_unique<FlatLayout>(schema, columns);
}

}  // namespace vastcdc
