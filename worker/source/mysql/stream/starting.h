#pragma once

#include <set>

#include "worker/source/mysql/schema/catalog.h"
#include "worker/source/mysql/stream/place.h"

// Where a stream begins, and whether it can go on.
namespace vastcdc::mysql {

// Throws InvalidSource or SlotLost if the binlog does not have what `start` names.
[[nodiscard]] Offset FindStart(const Database& database, const StartAt& start,
                               const WaitContext& wait);

// The beginning of that file. Throws SlotLost if it has been purged.
[[nodiscard]] Place ProbeFile(const Server& server, const std::string& file,
                              const WaitContext& wait);

struct Resumption {
  Place place;  // On this server.
  std::uint64_t file_start = 0;
};
// Throws SlotLost if the binlog has been purged of what follows, and SourceRewound if the server
// does not have what came before.
[[nodiscard]] Resumption FindResumption(const Database& database, const Offset& delivered,
                                        const WaitContext& wait);

// The tables that DDL has touched from there on. `catalog` has today's.
[[nodiscard]] std::set<TableName> FindAlteredSince(const Place& place, const Database& database,
                                                   const TablesSpec& tables, Catalog catalog,
                                                   const WaitContext& wait);

}  // namespace vastcdc::mysql
