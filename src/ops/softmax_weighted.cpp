#include "ops/softmax_weighted.hpp"

#include <cmath>

#include "graph/record.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr std::int64_t fewest_tiled_queries = 16;

Ref attend(Fold fold, Ref scores, Ref values, Mode mode) {
  const int last = scores->shape.size() - 1;
  const Dims shape =
      broadcast_shapes(replace_axis(scores->shape, last, {1}), replace_axis(values->shape, last - 1, {1}), "attention");
  auto node = make_node(Op::Attend, scores->type, shape, mode);
  node->attribute = Along{1U << last, fold};
  add_operand(*node, std::move(scores));
  add_operand(*node, std::move(values));
  return record(std::move(node));
}

}  // namespace

Ref softmax_weighted(Ref scores, Ref values, bool causal, Mode mode) {
  const DType type = scores->type;
  const int last = scores->shape.size() - 1;
  const std::int64_t queries = scores->shape[last - 1];
  const std::int64_t keys = scores->shape[last];
  // Few queries would leave tiles empty, and their scores take no more memory than the keys do.
  if (queries >= fewest_tiled_queries && keys > 1 && values->shape[last] > 1)
    return attend(causal ? Fold::CausalSoftmax : Fold::Softmax, std::move(scores), std::move(values), mode);
  if (causal) {
    Ref is_seen = step(Op::LessEqual, iota(keys), positions_along(0, 2, queries) + (keys - queries));
    scores = step(Op::Where, std::move(is_seen), std::move(scores), -HUGE_VAL);
  }
  const Mode inner = mode.as_inner();
  const Ref largest = reduce(Fold::Max, scores, 1U << last, inner);
  const Ref weights = step(Op::Exp, std::move(scores) - largest);
  Ref sums = multiplied(weights, cast_to(std::move(values), type), inner);
  return step_with(mode, Op::Where, step(Op::Equal, largest, -HUGE_VAL), 0,
                   std::move(sums) / reduce(Fold::Sum, weights, 1U << last, inner));
}

}  // namespace fusemat::detail::ops
