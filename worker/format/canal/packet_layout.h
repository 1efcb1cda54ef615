#pragma once

#include <memory>

#include "worker/format/canal/canal_layout.h"

namespace vastcdc {

// Canal's protobuf packet, with one entry. The arguments must outlive it.
[[nodiscard]] std::unique_ptr<CanalLayout> MakePacketLayout(const TableSchema& schema,
                                                            const CanalColumns& columns);

void WritePacketDdl(std::string& out, const DdlStatement& statement, const CanalMetadata& metadata);

}  // namespace vastcdc
