// The scores of `attention`, which `softmax_weighted` then turns into its result.

#include "fusemat/detail/ops/attention.hpp"

#include <cmath>

#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/softmax_weighted.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr std::string_view attention_name = "attention";

Dims batch_of(const Dims& shape) { return {shape.begin(), shape.end() - 2}; }
std::int64_t rows_of(const Dims& shape) { return shape[shape.size() - 2]; }
std::int64_t columns_of(const Dims& shape) { return shape[shape.size() - 1]; }

Dims shape_of_scores(const Dims& q, const Dims& k, const Dims& v) {
  if (columns_of(q) != columns_of(k)) {
    fail<ShapeError>(attention_name, "the queries {} and the keys {} differ in width", shape_text(q), shape_text(k));
  }
  if (rows_of(k) != rows_of(v)) {
    fail<ShapeError>(attention_name, "the keys {} and the values {} differ in number", shape_text(k), shape_text(v));
  }
  Dims shape = Dims::filled(std::max({q.size(), k.size(), v.size()}) - 2, 1);
  if (!broadcast_into(shape, batch_of(q)) || !broadcast_into(shape, batch_of(k)) ||
      !broadcast_into(shape, batch_of(v))) {
    fail<ShapeError>(attention_name, "the batch axes of the shapes {}, {} and {} do not broadcast", shape_text(q),
                     shape_text(k), shape_text(v));
  }
  shape.push_back(rows_of(q));
  shape.push_back(rows_of(k));
  require_valid(shape, attention_name);
  return shape;
}

}  // namespace

Attention::Attention(Ref queries, Ref keys, Ref values, DType type, std::optional<double> scale)
    : shape_(shape_of_scores(queries->shape, keys->shape, values->shape)) {
  const auto factor = [&](Ref operand, DType own) {
    return with_rank(cast_to(std::move(operand), factor_type(own, type)), shape_.size());
  };
  const DType of_values = values->type;
  values_ = factor(std::move(values), of_values);

  const FiniteCheck checked(attention_name, queries, keys);
  const DType common = promote(queries->type, keys->type);
  const double width = static_cast<double>(std::max<std::int64_t>(columns_of(queries->shape), 1));
  queries = factor(std::move(queries), common);
  keys = move_axis(factor(std::move(keys), common), {-1}, {-2});
  scores_ =
      checked(multiplied(std::move(queries), std::move(keys), inner_mode()) * scale.value_or(1 / std::sqrt(width)));
}

Ref Attention::query_numbers() const { return positions_along(0, 2, rows_of(shape_), scores_->device); }
Ref Attention::key_numbers() const { return positions_along(1, 2, columns_of(shape_), scores_->device); }

void Attention::require_to_fit(const Ref& array, const char* name) const {
  Dims shape = shape_;
  if (array->shape.size() > shape.size() || !broadcast_into(shape, array->shape) || shape != shape_) {
    fail<ShapeError>(attention_name, "the shape {} of {} does not broadcast to that of the scores, {}",
                     shape_text(array->shape), name, shape_text(shape_));
  }
}

void Attention::replace_scores(Ref scores) {
  require_to_fit(scores, "the callable's result");
  const Dims shape = broadcast_shapes(scores->shape, scores_->shape, attention_name);
  scores_ = broadcast_to(cast_to(std::move(scores), scores_->type), shape, attention_name);
}

void Attention::mask_by(Ref is_seen) {
  require_to_fit(is_seen, "the mask");
  is_seen_ = is_seen_ ? step(Op::LogicalAnd, std::move(is_seen_), std::move(is_seen)) : std::move(is_seen);
}

Ref Attention::result(bool causal) && {
  const Dims shape = replace_axis(shape_, shape_.size() - 1, {columns_of(values_->shape)});
  require_valid(shape, attention_name);
  if (element_count(shape_) == 0 || element_count(shape) == 0) return empty_sums(scores_, values_, shape);
  const FiniteCheck checked(attention_name, scores_, values_);
  if (is_seen_) scores_ = step(Op::Where, std::move(is_seen_), std::move(scores_), -HUGE_VAL);
  return checked(softmax_weighted(std::move(scores_), std::move(values_), causal, current_mode()));
}

}  // namespace fusemat::detail::ops
