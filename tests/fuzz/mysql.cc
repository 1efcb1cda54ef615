#include <nlohmann/json.hpp>

#include "common/base/bytes.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/spec/manifest.h"
#include "tests/fuzz/targets.h"
#include "worker/source/mysql/decoding/binary_json.h"
#include "worker/source/mysql/stream/assembler.h"

namespace vastcdc::fuzz {
namespace {

const Pipeline& MysqlPipeline() {
  static const Pipeline pipeline = ParseManifest(
      "{apiVersion: vastcdc.io/v1, kind: CdcPipeline, metadata: {name: shop}, spec: {source: "
      "{engine: mysql, host: db, user: cdc}, tables: {include: ['shop.*']}, "
      "kafka: {brokers: ['kafka:9092']}}}",
      "input.yaml");
  return pipeline;
}

// A refusal of what we wrote ourselves must not pass for a refusal of the input.
template <typename Rewriter>
void RequireStable(const std::string& written, Rewriter rewrite) {
  try {
    Require(rewrite(written) == written, "what is written is read back the same");
  } catch (const Error& error) {
    Require(false, error.what());
  }
}

void RequireStorable(const mysql::Catalog& catalog) {
  RequireStable(catalog.Serialize(),
                [](const std::string& text) { return mysql::Catalog::Parse(text).Serialize(); });
}

void RequireSoundRow(RowView row, const Change& change) {
  if (row.empty() || change.row_error != RowError::kNone) return;
  Require(row.size() == change.schema->columns.size(), "a row has a value for each column");
  for (std::size_t i = 0; i < row.size(); ++i) {
    Require(change.schema->columns[i].type.kind == TypeKind::kBareBytes || IsUtf8(row[i].text),
            "a text is UTF-8");
  }
}

}  // namespace

// Each event is its type, the size of its body in two bytes, and that body. Few mutations would
// pass a header and a checksum, so those are made up.
void BinlogEvents(std::string_view input) {
  ByteReader reader(input, "the input");
  log::SetLevel("error");
  const bool is_mariadb = reader.ReadChar() % 2 != 0;
  mysql::SharedState shared;
  mysql::Assembler assembler(
      MysqlPipeline(), shared, {{"binlog.000001", 4}, 1, 1},
      {{.is_mariadb = is_mariadb}, {{8, "latin1"}, {28, "gbk"}, {45, "utf8mb4"}, {255, "utf8mb4"}}},
      {.memory_bytes = 64 << 20});
  for (std::uint32_t end = 4; reader.remaining() > 0;) {
    const auto type = static_cast<mysql::EventType>(reader.Read<std::uint8_t>());
    const std::string_view body = reader.Take(reader.Read<std::uint16_t>());
    const std::vector<char> guarded(body.begin(), body.end());
    const auto size = static_cast<std::uint32_t>(body.size() + 19);
    end += size;
    const std::optional<Batch> batch =
        assembler.Take({type, 1, 1, size, end, 0, {guarded.data(), guarded.size()}});
    if (!batch || batch->empty()) continue;
    Transaction::Cursor cursor(*batch->changes);
    while (const Change* change = cursor.Next()) {
      RequireSoundRow(change->before, *change);
      RequireSoundRow(change->after, *change);
    }
  }
  RequireStorable(shared.streamed.Get()->catalog);
}

void BinaryJson(std::string_view input) {
  std::string text;
  mysql::AppendBinaryJson(text, input);
  Require(text.size() <= 16 * input.size() + 4, "the text is in proportion to the bytes");
  Require(!IsUtf8(text) || nlohmann::json::accept(text), "the text is JSON");
}

// A byte for the dialect, then statements with semicolons between them.
void MysqlDdl(std::string_view input) {
  ByteReader reader(input, "the input");
  const unsigned bits = reader.Read<std::uint8_t>();
  const mysql::Dialect dialect{(bits & 5U) | (bits & 2U) << 19U, (bits & 8U) != 0,
                               (bits & 16U) != 0};
  mysql::Catalog catalog;
  mysql::Effects effects;
  for (const std::string_view sql : Split(reader.TakeRest(), ';')) {
    mysql::Interpret({sql, "shop", "latin1", dialect}, MysqlPipeline().tables, catalog, effects);
  }
  catalog.RefuseCollisions(MysqlPipeline());
  const mysql::Cascades cascades(catalog);
  for (const auto& [name, table] : catalog.tables()) {
    std::ignore = cascades.PlanFor(name, &table->spec);
  }
  std::ignore = catalog.Capture(MysqlPipeline(), {}, false);
  RequireStorable(catalog);
}

// A catalog, a token, or a GTID set in either form.
void MysqlState(std::string_view input) {
  using mysql::GtidSet;
  using mysql::Place;
  if (input.starts_with('{')) return RequireStorable(mysql::Catalog::Parse(input));
  if (Contains(input, " server=")) {
    return RequireStable(Place::Parse(input).ToString(),
                         [](const std::string& text) { return Place::Parse(text).ToString(); });
  }
  const std::optional<GtidSet> parsed = GtidSet::Parse(input);
  const GtidSet set = parsed ? *parsed : GtidSet::Decode(input);
  RequireStable(set.ToString(), [](const std::string& text) {
    const GtidSet again = GtidSet::Parse(text).value();
    return (again.is_mariadb() ? again : GtidSet::Decode(again.Encode())).ToString();
  });
}

}  // namespace vastcdc::fuzz
