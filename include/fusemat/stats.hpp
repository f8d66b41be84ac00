#pragma once

#include <cstdint>

namespace fusemat {

/// Counts for the whole process, over all devices.
struct Stats {
  std::int64_t launches = 0;        ///< kernels and matrix-product calls
  std::int64_t compiles = 0;        ///< kernels compiled from source
  std::int64_t disk_hits = 0;       ///< kernels loaded from the disk cache
  std::int64_t loaded_kernels = 0;  ///< kernels in memory now
  std::int64_t bytes_in_use = 0;    ///< held by arrays and running work
  std::int64_t peak_bytes = 0;      ///< the most that `bytes_in_use` has been
  std::int64_t bytes_reserved = 0;  ///< `bytes_in_use` and what the pools keep for reuse
};

Stats stats();

/// Starts `peak_bytes` again from `bytes_in_use`.
void reset_peak_bytes();

}  // namespace fusemat
