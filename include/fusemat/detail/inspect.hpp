#pragma once

// The untyped side of `explain`, `source`, `ptx` and `compare_fusion`.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fusemat/detail/ref.hpp"

namespace fusemat {

/// What `compare_fusion` measured.
struct FusionReport {
  struct Run {
    double seconds = 0;  ///< the median time of one evaluation
    std::int64_t kernels = 0;
    std::int64_t bytes = 0;  ///< read and written
    [[nodiscard]] double bytes_per_second() const { return static_cast<double>(bytes) / seconds; }
  };
  Run fused;
  Run unfused;
  double max_difference = 0;  ///< between the two results; NaN against NaN counts as 0

  [[nodiscard]] double speedup() const { return unfused.seconds / fused.seconds; }
};

/// A small table.
std::string to_string(const FusionReport& report);

namespace detail {

enum class Listing : std::uint8_t { Explanation, Graphviz, Source, Ptx };

/// Describes the kernels that would compute `roots` or, for stored roots, that did. It launches and changes nothing.
std::string describe(Listing listing, std::span<const Ref> roots);

/// Runs `work`, evaluates what it returns, and describes every launch that this thread made meanwhile.
std::string describe(Listing listing, const std::function<std::vector<Ref>()>& work);

/// Stores the pending inputs of what `work` records and returns, then times that graph fused and unfused.
FusionReport compare_fusion(const std::function<std::vector<Ref>()>& work);

}  // namespace detail
}  // namespace fusemat
