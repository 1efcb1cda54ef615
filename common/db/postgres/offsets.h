#pragma once

#include "common/base/postgres/lsn.h"
#include "common/state/offset.h"

namespace vastcdc {

[[nodiscard]] inline Offset OffsetOf(Lsn lsn) { return {lsn.offset(), lsn.ToString()}; }
[[nodiscard]] inline Lsn LsnOf(const Offset& offset) { return Lsn(offset.sequence); }

}  // namespace vastcdc
