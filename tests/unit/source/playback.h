#pragma once

#include <string>
#include <vector>

#include "common/db/postgres/offsets.h"
#include "common/state/progress.h"
#include "tests/unit/support/fake_catalog.h"
#include "worker/source/postgres/decoding/transaction_assembler.h"

namespace vastcdc::postgres {

using Lines = std::vector<std::string>;

// Such as "update t (1,?) (1,NULL)", where ? was not logged and = is unchanged. A row error
// ends with its reason and column: " !BadValue 1".
std::string Describe(const Change& change);

// Every table is selected, and transactions spill at once.
AssemblerOptions PlaybackOptions();

// An assembler that notes what comes out of it.
struct Playback {
  explicit Playback(AssemblerOptions options = PlaybackOptions())
      : assembler(std::move(options), catalog) {}

  void Feed(const Lines& frames);
  // Feeds the messages as the next transaction, and returns its changes.
  Lines Transact(const Lines& messages);

  FakeCatalog catalog;
  TransactionAssembler assembler;
  std::vector<Lsn> positions;
  std::vector<Commit> commits;
  Lines changes;
  std::vector<RowError> errors;  // Of each change.
  Lines keys;  // This and the next: of the Canal records of the changes without a row error.
  Lines records;
};

}  // namespace vastcdc::postgres
