#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/unit/source/playback.h"
#include "tests/unit/support/fake_names.h"

namespace vastcdc::postgres {

struct ChangingNames : FakeNames {
  [[nodiscard]] bool WasOpen(std::uint64_t xid) const override { return open.contains(xid); }
  std::set<db::Oid> TakeAltered() override { return std::exchange(altered, {}); }

  std::set<std::uint64_t> open;
  std::set<db::Oid> altered;
};

// An assembler for a plugin that sends names, which notes what comes out of it.
struct NamedPlayback {
  // The tables are in the schema public, and have the ids from 1 on.
  NamedPlayback(std::unique_ptr<NamedDecoder> decoder, const Lines& tables,
                AssemblerOptions options = PlaybackOptions());

  void Feed(const Lines& frames);

  FakeCatalog catalog;
  ChangingNames names;
  SharedTableVersions versions;
  TransactionAssembler assembler;
  std::vector<Lsn> positions;
  std::vector<Batch> commits;  // Their changes do not last.
  Lines changes;
  std::vector<Lsn> lsns;  // This and the next: of each change.
  std::vector<TableSchema> schemas;
};

}  // namespace vastcdc::postgres
