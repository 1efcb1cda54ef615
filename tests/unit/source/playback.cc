#include "tests/unit/source/playback.h"

#include <array>

#include "common/base/text.h"
#include "tests/unit/source/wire.h"
#include "worker/format/canal/canal_format.h"

namespace vastcdc::postgres {
namespace {

std::string DescribeRow(RowView row) {
  constexpr std::array kMarks{"NULL", "=", "?"};
  Lines cells;
  for (const Value& value : row) {
    const bool text = value.state == Value::State::kText;
    cells.emplace_back(text ? value.text : kMarks.at(static_cast<std::size_t>(value.state)));
  }
  return row.empty() ? "" : " (" + Join(cells, ",") + ")";
}

}  // namespace

std::string Describe(const Change& change) {
  constexpr std::array kVerbs{"insert", "update", "delete", "truncate"};
  const std::string row_error =
      change.row_error == RowError::kNone
          ? ""
          : fmt::format(" !{} {}", ErrorFor(change, {}, "").cause().reason, change.error_column);
  return fmt::format("{} {}{}{}{}", kVerbs.at(static_cast<std::size_t>(change.operation)),
                     change.schema->name.table, DescribeRow(change.before),
                     DescribeRow(change.after), row_error);
}

AssemblerOptions PlaybackOptions() {
  return {.selection = {{*TablePattern::Parse("*.*")}, {}},
          .key_is_enough = true,
          .spool = {.memory_bytes = 1, .file_bytes = 1 << 20, .folder = TempDirectory()}};
}

void Playback::Feed(const Lines& frames) {
  const auto format = MakeCanalFormat({.time_zone = "Asia/Shanghai"});
  const auto encoder = format->NewEncoder();
  for (const std::string& frame : frames) {
    const std::optional<Batch> batch = assembler.Feed(frame);
    if (batch) positions.push_back(LsnOf(batch->end));
    if (!batch || !batch->info) continue;
    commits.push_back({batch->end, batch->info->xid, batch->info->committed_at});
    Transaction::Cursor cursor(*batch->changes);
    while (const Change* change = cursor.Next()) {
      changes.push_back(Describe(*change));
      errors.push_back(change->row_error);
      if (change->row_error != RowError::kNone) continue;
      const auto table = format->Prepare({batch->changes->schemas().at(cursor.schema_index())});
      const Record record = encoder->Encode(*table, *change, {.source = *batch->info}).front();
      keys.emplace_back(record.key.value_or("none"));
      records.emplace_back(record.value);
    }
  }
}

Lines Playback::Transact(const Lines& messages) {
  const std::uint64_t lsn = (positions.empty() ? 0 : positions.back().offset()) + 100;
  Lines frames{wire::Data(wire::Begin(lsn))};
  for (const std::string& message : messages) frames.push_back(wire::Data(message));
  frames.push_back(wire::Data(wire::Commit(lsn, lsn + 10)));
  changes.clear();
  Feed(frames);
  return changes;
}

}  // namespace vastcdc::postgres
