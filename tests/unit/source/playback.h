#pragma once

#include <string>
#include <vector>

#include "tests/unit/support/fake_catalog.h"
#include "worker/source/postgres/collector.h"

namespace vastcdc::postgres {

using Lines = std::vector<std::string>;

// Such as "update t (1,?) (1,NULL)", where ? was not logged and = is unchanged. A flawed change
// ends with its reason and column: " !BadValue 1".
std::string Describe(const Change& change);

// Every table is selected, and transactions spill at once.
CollectorOptions PlaybackOptions();

// A collector that notes what comes out of it.
struct Playback {
  explicit Playback(CollectorOptions options = PlaybackOptions())
      : collector(std::move(options), catalog) {}

  void Feed(const Lines& frames);
  // Feeds the messages as the next transaction, and returns its changes.
  Lines Transact(const Lines& messages);

  FakeCatalog catalog;
  Collector collector;
  std::vector<Lsn> positions;
  std::vector<Commit> commits;
  Lines changes;
  Lines keys;  // This and the next: of the Canal records of the changes without a flaw.
  Lines records;
};

}  // namespace vastcdc::postgres
