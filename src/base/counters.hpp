#pragma once

#include <atomic>
#include <cstdint>

namespace fusemat {

/// The live figures behind `stats()`.
struct Counters {
  std::atomic<std::int64_t> launches, compiles, disk_hits, loaded_kernels, bytes_in_use, peak_bytes, bytes_reserved;
};

inline constinit Counters counters{};

}  // namespace fusemat
