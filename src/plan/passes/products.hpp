#pragma once

#include "plan/graph_builder.hpp"
#include "routines/matmul/matmul.hpp"

namespace fusemat::plan {

inline bool is_product(const Value& value) { return value.use.routine == &routines::matmul; }

/// Whether the last operand of a `product` in BLAS is an addend, and no factor or scale.
inline bool has_addend(const GraphBuilder& graph, const Definition& product) {
  return product.operands.size() > 2 && !graph[product.operands.back()].shape.empty();
}

}  // namespace fusemat::plan
