#pragma once

#include "common/kube/object.h"
#include "worker/overview/evidence.h"

namespace vastcdc::overview {

// What `vastcdc status --json` prints; docs/operations.md lists its fields. It does no I/O.
[[nodiscard]] kube::Json Summarize(const Pipeline& pipeline, const Evidence& evidence,
                                   WallTime now);

// The items of the array at `path`, or none.
[[nodiscard]] const kube::Json& ItemsAt(const kube::Json& object, kube::FieldPath path);

}  // namespace vastcdc::overview
