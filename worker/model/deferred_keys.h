#pragma once

#include <utility>

#include "common/base/wait_context.h"
#include "worker/model/transaction.h"

namespace vastcdc {

// Under a deferrable key two rows can share a key within a transaction, as in
// UPDATE t SET id = id + 1, and a replay by key would lose one of them. So the changes to such a
// key give way to their net effect: a delete of the row that had it, and then an insert of the row
// that has it. Memory is bounded.
class DeferredKeys {
 public:
  DeferredKeys(const SpoolLimits& limits, WaitContext wait)
      : limits_(limits), wait_(std::move(wait)), resolved_(limits) {}

  // The transaction itself if no key may have been shared. Any other lasts until the next call.
  // Throws SpillFailed or TransactionTooLarge.
  [[nodiscard]] const Transaction& Resolve(const Transaction& transaction);

 private:
  SpoolLimits limits_;
  WaitContext wait_;
  Transaction resolved_;
};

}  // namespace vastcdc
