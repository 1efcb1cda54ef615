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
  std::string before_old;   // From "isDdl" to the name of "old".
  std::string after_old;    // From "pkNames" to the name of "sqlType".
  std::string after_types;  // From "table" to the name of "ts".
};

Envelope RowEnvelope(const TableSchema& schema, const CanalColumns& columns) {
  std::vector<std::string> mysql_types;
  std::vector<std::string> key_names;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    const std::string name = JsonString(schema.columns[i].name);
    mysql_types.push_back(fmt::format("{}:{}", name, JsonString(columns.type(i).mysql_type)));
    if (std::ranges::find(schema.key, i) != schema.key.end()) key_names.push_back(name);
  }
  return {fmt::format(R"(,"isDdl":false,"mysqlType":{{{}}},"old":)", Join(mysql_types, ",")),
          fmt::format(R"(,"pkNames":{},"sql":"","sqlType":)",
                      key_names.empty() ? "null" : fmt::format("[{}]", Join(key_names, ","))),
          fmt::format(R"(,"table":{},"ts":)", JsonString(schema.name.table))};
}

// The object "sqlType", in which a few codes depend on the values.
class SqlTypesText {
 public:
  // `columns` must outlive it.
  explicit SqlTypesText(const CanalColumns& columns) : columns_(columns) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns.AppendName(usual_, i);
      const std::size_t start = usual_.size();
      AppendNumber(usual_, columns.type(i).sql_type);
      if (columns.type(i).varies()) varying_.emplace_back(i, Extent{start, usual_.size() - start});
    }
    usual_ += '}';
  }

  [[nodiscard]] std::string_view usual() const { return usual_; }
  // A code grows by two characters at most.
  [[nodiscard]] std::size_t most_bytes() const { return usual_.size() + 2 * varying_.size(); }

  // Returns where it stands, or nothing if it is the usual one.
  Extent Append(std::string& out, const CanalCells& cells) const {
    const std::size_t start = out.size();
    std::size_t copied = 0;
    for (const auto& [column, place] : varying_) {
      const CanalType& type = columns_.type(column);
      const int code = type.SqlTypeOf(cells.value(column));
      if (code == type.sql_type) continue;
      AppendNumber(out.append(usual_, copied, place.start - copied), code);
      copied = place.start + place.size;
    }
    out.append(usual_, copied);
    return copied == 0 ? Extent{} : Extent{start, out.size() - start};
  }

 private:
  const CanalColumns& columns_;
  std::string usual_ = "{";
  std::vector<std::pair<std::size_t, Extent>> varying_;  // A column, and where its code stands.
};

std::string AfterData(const TableName& table) {
  return fmt::format(R"(,"database":{},"es":)", JsonString(table.schema));
}

void WriteMessage(std::string& out, const std::string& after_data, const Envelope& envelope,
                  std::string_view type, const CanalMetadata& metadata, auto append_data,
                  auto append_old, auto append_types) {
  out += R"({"data":)";
  append_data();
  out += after_data;
  AppendNumber(out, metadata.executed_at());
  out += R"(,"gtid":)";
  AppendJsonString(out, metadata.gtid_set());
  out += R"(,"id":)";
  AppendNumber(out, metadata.id);
  out += envelope.before_old;
  append_old();
  out += envelope.after_old;
  append_types();
  out += envelope.after_types;
  AppendNumber(out, Milliseconds(metadata.context.sent_at));
  out.append(R"(,"type":")").append(type).append(R"("})");
}

class FlatLayout final : public CanalLayout {
 public:
  FlatLayout(const TableSchema& schema, const CanalColumns& columns)
      : name_(schema.name),
        columns_(columns),
        after_data_(AfterData(schema.name)),
        rows_(RowEnvelope(schema, columns)),
        sql_types_(columns) {}

  CanalRow WriteOne(std::string& out, const Change& change, const CanalMetadata& metadata,
                    CanalBuffers& buffers) const override {
    Extent data;
    Extent old;
    Extent types;
    Write(
        out, metadata, [&] { data = buffers.cells.AppendRow(out, columns_, change); },
        [&] { old = buffers.cells.AppendChanged(out, change); },
        [&] { types = sql_types_.Append(out, buffers.cells); });
    return {data.In(out), old.In(out), types.In(out)};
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
    const std::string_view types = rows.back().sql_types;
    Write(
        out, metadata, [&] { append(&CanalRow::data); }, [&] { append(&CanalRow::old); },
        [&] { out += types.empty() ? sql_types_.usual() : types; });
  }

  [[nodiscard]] std::size_t envelope_size() const override {
    return after_data_.size() + rows_.before_old.size() + rows_.after_old.size() +
           sql_types_.most_bytes() + rows_.after_types.size() + kLooseBytes;
  }

 private:
  void Write(std::string& out, const CanalMetadata& metadata, auto append_data, auto append_old,
             auto append_types) const {
    const auto append_list = [&](bool present, auto append) {
      out += present ? "[" : "null";
      if (!present) return;
      append();
      out += ']';
    };
    WriteMessage(
        out, after_data_, rows_, SqlNameOf(metadata.operation), metadata,
        [&] { append_list(true, append_data); },
        [&] { append_list(metadata.operation == Operation::kUpdate, append_old); }, append_types);
  }

  const TableName& name_;
  const CanalColumns& columns_;
  const std::string after_data_;
  const Envelope rows_;
  const SqlTypesText sql_types_;
};

}  // namespace

std::unique_ptr<CanalLayout> MakeFlatLayout(const TableSchema& schema,
                                            const CanalColumns& columns) {
  return std::make_unique<FlatLayout>(schema, columns);
}

void WriteFlatDdl(std::string& out, const DdlStatement& statement, const CanalMetadata& metadata) {
  const Envelope envelope{
      R"(,"isDdl":true,"mysqlType":null,"old":)",
      fmt::format(R"(,"pkNames":null,"sql":{},"sqlType":)", JsonString(statement.sql)),
      fmt::format(R"(,"table":{},"ts":)", JsonString(statement.table.table))};
  const auto append_null = [&] { out += "null"; };
  WriteMessage(out, AfterData(statement.table), envelope, CanalTypeOf(statement.type).name,
               metadata, append_null, append_null, append_null);
}

}  // namespace vastcdc
