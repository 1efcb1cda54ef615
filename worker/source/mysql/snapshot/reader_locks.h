#pragma once

#include <string_view>

#include "common/db/mysql/client/connection.h"

// The server keeps the transaction of a reader that has vanished for hours, and with it a metadata
// lock. DDL would wait for that, and all writes for the DDL. So each of a worker's readers holds a
// named lock, by which the next worker finds it. `owner` names the pipeline.
namespace vastcdc::mysql {

void TakeReaderLock(Connection& reader, std::string_view owner);
// Only for the worker that holds the pipeline's own lock, before it opens a reader.
void KillFormerReaders(Connection& session, std::string_view owner);

}  // namespace vastcdc::mysql
