#pragma once

#include <string>

namespace fusemat::jit {

/// One kernel's complete text, prelude included.
///
/// For CUDA, `entry` is an `extern "C" __global__` function. For the CPU it is
/// `extern "C" void entry(const void* arguments, i64 first_block, i64 last_block)`, which runs those blocks.
struct Source {
  std::string entry;
  std::string text;
};

}  // namespace fusemat::jit
