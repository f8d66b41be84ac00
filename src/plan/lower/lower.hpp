#pragma once

// Turns a group of values into instructions over plain axes.

#include "plan/lower/builder.hpp"
#include "plan/partition/partition.hpp"

namespace fusemat::plan {

Builder lower(const Graph& graph, const Partition& partition, const Group& group);

/// A kernel that copies the stored `source` to the memory of `destination`.
Builder lower_copy(const Graph& graph, ValueId source, ValueId destination);

/// Where BLAS finds an operand of a matrix product.
struct BlasOperand {
  struct LateOffset {
    int word;
    std::int64_t stride;
  };
  ValueId source = no_value;  ///< the stored value: the operand itself, or what it is a view of
  Dims strides;               ///< of batches, rows and columns
  std::int64_t offset = 0;
  std::vector<LateOffset> late_offsets;
};

BlasOperand blas_operand(const Graph& graph, ValueId operand);

}  // namespace fusemat::plan
