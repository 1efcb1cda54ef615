#pragma once

#include <memory>

#include "worker/format/canal/canal_layout.h"

namespace vastcdc {

// Canal's flat JSON message. `columns` must outlive it.
[[nodiscard]] std::unique_ptr<CanalLayout> MakeFlatLayout(const TableSchema& schema,
                                                          const CanalColumns& columns);

void WriteFlatDdl(std::string& out, const DdlStatement& statement, const CanalMetadata& metadata);

}  // namespace vastcdc
