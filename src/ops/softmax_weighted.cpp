#include "ops/softmax_weighted.hpp"

#include <cmath>

#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {

Ref softmax_weighted(Ref scores, Ref values, bool causal, Mode mode) {
  const DType type = scores->type;
  const int last = scores->shape.size() - 1;
  const std::int64_t queries = scores->shape[last - 1];
  const std::int64_t keys = scores->shape[last];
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
