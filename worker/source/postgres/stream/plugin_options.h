#pragma once

#include <memory>
#include <string>

#include "common/db/postgres/client/database.h"
#include "worker/source/postgres/decoding/named_decoder.h"
#include "worker/source/postgres/decoding/table_versions.h"

// How each plugin is asked for the forms that its decoder reads.
namespace vastcdc::postgres {

struct PluginSetup {
  std::string options;                    // For START_REPLICATION.
  std::unique_ptr<NamedDecoder> decoder;  // Null for pgoutput.
};

// The slot must exist and be idle. Throws PluginUnsupported.
[[nodiscard]] PluginSetup SetUpPlugin(db::Database& database, const SourceSpec& source,
                                      const SharedTableVersions& versions);
// Null if the stream is in UTF-8, or in a character set that only the manifest knows. The database
// must outlive it.
[[nodiscard]] std::unique_ptr<db::Converter> ConverterOfStream(db::Database& database);

}  // namespace vastcdc::postgres
