#include "ops/narrowing.hpp"

#include <cstring>

#include "fusemat/half.hpp"
#include "graph/node.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Enough for a `clip` or a `where` behind a few views.
constexpr int deepest_choice = 6;

bool is_exact_in(DType half, const Bits& bits) {
  float number = 0;
  std::memcpy(&number, bits.data(), sizeof number);
  return number == (half == DType::Float16 ? float{float16(number)} : float{bfloat16(number)});
}

/// Whether the type `half` is known to hold every element of `node`. Needs `graph_mutex`.
bool fits_in(DType half, const Node& node, int depth) {
  if (node.type == half) return true;
  if (node.type != DType::Float32 || depth == 0) return false;
  if (node.op == Op::Const) return is_exact_in(half, std::get<Bits>(node.attribute));
  const bool only_chooses = is_view(node.op) || is_among(node.op, Op::Cast, Op::Paste, Op::Where, Op::Minimum,
                                                         Op::Maximum, Op::Negate, Op::Abs);
  return only_chooses && std::ranges::all_of(node.operands, [&](const Ref& operand) {
           return operand->type == DType::Bool || fits_in(half, as_node(operand), depth - 1);
         });
}

}  // namespace

Ref narrowed_for(Ref factor, DType partner) {
  if (!is_half(partner) || factor->type != DType::Float32) return factor;
  const bool is_exact = [&] {
    const std::lock_guard lock(graph_mutex);
    return fits_in(partner, as_node(factor), deepest_choice);
  }();
  return is_exact ? cast_to(std::move(factor), partner) : factor;
}

}  // namespace fusemat::detail::ops
