#pragma once

#include <string>
#include <string_view>

namespace fusemat::jit {

/// One kernel's complete text, prelude included.
///
/// For CUDA, `entry` is an `extern "C" __global__` function. For the CPU it is
/// `extern "C" void entry(const void* arguments, i64 first_block, i64 last_block)`, which runs those blocks.
struct Source {
  std::string entry;
  std::string text;
  // These follow from the text, so they need no place in a cache's key.
  int shared_bytes = 0;  ///< that a launch has to give each block
  bool uses_complex = false;
  bool is_long_and_plain = false;  ///< its loops need to be vectorised, and little else
  bool may_be_refused = false;     ///< see `refusal_marker`
};

/// Begins a comment in PTX at a place that must be unreachable. If the comment survives the optimiser, the kernel is
/// refused with the rest of its line.
inline constexpr std::string_view refusal_marker = "// fusemat refuses: ";

}  // namespace fusemat::jit
