#pragma once

#include <stop_token>

namespace vastcdc::cli {

// Only while there is one thread.
void TuneAllocator();

// Hands the heap's free pages back to the kernel every few seconds, until `stop`.
void KeepTrimmingHeap(const std::stop_token& stop);

}  // namespace vastcdc::cli
