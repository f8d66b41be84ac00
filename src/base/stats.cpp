#include "fusemat/stats.hpp"

#include "base/counters.hpp"

namespace fusemat {

Stats stats() {
  return {.launches = counters.launches,
          .compiles = counters.compiles,
          .disk_hits = counters.disk_hits,
          .loaded_kernels = counters.loaded_kernels,
          .bytes_in_use = counters.bytes_in_use,
          .peak_bytes = counters.peak_bytes,
          .bytes_reserved = counters.bytes_reserved};
}

void reset_peak_bytes() { counters.peak_bytes = counters.bytes_in_use.load(); }

}  // namespace fusemat
