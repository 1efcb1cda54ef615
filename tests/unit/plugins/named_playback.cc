#include "tests/unit/plugins/named_playback.h"

namespace vastcdc::postgres {

NamedPlayback::NamedPlayback(std::unique_ptr<NamedDecoder> decoder, const Lines& tables,
                             AssemblerOptions options)
    : assembler(std::move(options), catalog, {std::move(decoder), &names, &versions}) {
  std::vector<TableVersion> entries;
  for (const std::string& table : tables) {
    entries.push_back({{"public", table}, static_cast<TableId>(entries.size() + 1)});
  }
  versions.Set(TableVersions(std::move(entries)));
}

void NamedPlayback::Feed(const Lines& frames) {
  const auto note = [&](const std::optional<Batch>& batch) {
    if (batch) positions.push_back(LsnOf(batch->end));
    if (!batch || !batch->info) return;
    commits.push_back(*batch);
    Transaction::Cursor cursor(*batch->changes);
    while (const Change* change = cursor.Next()) {
      changes.push_back(Describe(*change));
      lsns.emplace_back(change->log_position);
      schemas.push_back(*change->schema);
    }
  };
  for (const std::string& frame : frames) note(assembler.Feed(frame));
}

}  // namespace vastcdc::postgres
