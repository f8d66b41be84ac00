#pragma once

// What a piece of work costs.

#include <fusemat/stats.hpp>

template <class Work>
std::int64_t launches_of(const Work& work) {
  const std::int64_t before = fusemat::stats().launches;
  work();
  return fusemat::stats().launches - before;
}

/// Compiled, or loaded from the disk cache.
template <class Work>
std::int64_t new_kernels_of(const Work& work) {
  const auto so_far = [] { return fusemat::stats().compiles + fusemat::stats().disk_hits; };
  const std::int64_t before = so_far();
  work();
  return so_far() - before;
}

/// The most memory that it uses beyond what was in use.
template <class Work>
std::int64_t peak_bytes_of(const Work& work) {
  const std::int64_t before = fusemat::stats().bytes_in_use;
  fusemat::reset_peak_bytes();
  work();
  return fusemat::stats().peak_bytes - before;
}
