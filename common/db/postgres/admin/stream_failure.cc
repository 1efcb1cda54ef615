#include "common/db/postgres/admin/stream_failure.h"

#include "common/base/text.h"
#include "common/db/causes.h"
#include "common/db/postgres/admin/slot.h"
#include "common/db/postgres/client/classify.h"

namespace vastcdc::db {

Error ExplainStreamFailure(const Error& error, Database& database, const SourceSpec& source) {
  if (error.cause() != kDatabaseError) return error;
  const std::optional<SlotFacts> slot = ReadSlot(database, source);
  if (!slot || slot->invalidated) return {kSlotLost, "{}", error.detail()};
  // The slot reads the catalog of each change's time, so a publication of today proves nothing.
  constexpr std::string_view kUndefinedObject = "42704";
  if (database.capabilities().uses_publication && SqlstateOf(error) == kUndefinedObject &&
      Contains(error.detail(), source.publication.name)) {
    return {kPublicationMissing, "{}", error.detail()};
  }
  return error;
}

}  // namespace vastcdc::db
