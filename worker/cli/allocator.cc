#include "worker/cli/allocator.h"

#include <malloc.h>

#include "common/base/clock.h"

namespace vastcdc::cli {

// librdkafka allocates for each record and each batch. Left to itself, glibc keeps sorting the
// small blocks and handing the large ones back to the kernel, for a tenth of the processor time.
void TuneAllocator() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet.
  mallopt(M_ARENA_MAX, 1);  // Or each thread keeps its own free memory, 10 MiB in all in a copy.
  mallopt(M_MXFAST, 0);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Otherwise the process stays as large as its worst backlog has made it, and so grows for days.
void KeepTrimmingHeap(const std::stop_token& stop) {
  while (SleepFor(10s, stop)) malloc_trim(0);
}

}  // namespace vastcdc::cli
