#pragma once

// A CUDA kernel may take a table of arguments, so that one launch does the work of many. The third dimension of the
// grid counts the entries. Each has the arguments of one plain launch, and then its blocks along the other two.

#include "jit/kernel.hpp"

namespace fusemat::jit {

/// The count of an entry's blocks along one dimension. No other `Number` has this type.
inline constexpr Parameter block_count{Parameter::Role::Number, DType::UInt32};
inline constexpr int table_dimensions = 2;

/// Whether the kernel's parameters are those of an entry.
inline bool takes_table(const Kernel& kernel) {
  return !kernel.parameters.empty() && kernel.parameters.back() == block_count;
}

/// Whether it leaves the third dimension free, and never asks for the size of its grid.
inline bool may_take_table(const Kernel& kernel) {
  const auto has_blocks = [](const Axis& axis) { return axis.blocks != Axis::Blocks::One; };
  return kernel.dialect == Dialect::Cuda && kernel.blocks.is(0) &&
         std::ranges::count_if(kernel.axes, has_blocks) <= table_dimensions;
}

inline Kernel with_table(Kernel kernel) {
  kernel.parameters.insert(kernel.parameters.end(), table_dimensions, block_count);
  return kernel;
}

/// The kernel that runs for each entry, if there is a table.
inline Kernel without_table(Kernel kernel) {
  std::erase(kernel.parameters, block_count);
  return kernel;
}

}  // namespace fusemat::jit
