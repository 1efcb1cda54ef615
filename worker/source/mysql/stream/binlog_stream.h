#pragma once

#include <functional>
#include <memory>

#include "worker/source/mysql/shared_state.h"
#include "worker/source/mysql/stream/place.h"
#include "worker/source/source.h"

namespace vastcdc::mysql {

struct BinlogStreamParts {
  const Pipeline& pipeline;
  const Database& database;  // Its session is used only within Seek.
  std::shared_ptr<SharedState> shared;
  // Gives `shared` the catalog and the start of the file for ChangeStream::Seek, and returns the
  // place to dump from.
  std::function<Place(const Progress&, bool anew, CapturedTables&)> seek;
};

// `fresh` is where a stream begins that does not go on from a progress.
[[nodiscard]] std::unique_ptr<ChangeStream> MakeBinlogStream(BinlogStreamParts parts, Offset fresh,
                                                             const StreamOptions& options);

}  // namespace vastcdc::mysql
