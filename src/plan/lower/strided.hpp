#pragma once

#include "plan/graph.hpp"

namespace fusemat::plan {

/// Where a routine finds an operand. Offsets count elements.
struct StridedOperand {
  struct LateOffset {
    int word;
    std::int64_t stride;
  };
  ValueId source = no_value;  ///< the stored value: the operand itself or what it is a view of; none for a scalar
  routines::Strided layout;
  std::int64_t offset = 0;
  std::vector<LateOffset> late_offsets{};
};

/// `operand` within the first value behind it that is no view, if strides can say where it lies.
template <class Values>
std::optional<StridedOperand> through_views(const Values& graph, ValueId operand);

/// Looks through views as far as the routine of `call` can follow them.
StridedOperand strided_operand(const Graph& graph, const Value& call, int k);

}  // namespace fusemat::plan
