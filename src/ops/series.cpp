// `diff` and `interp`, which work between neighbouring samples.

#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// The two points that each element of `x` lies between. Past the last point, both are that one.
class Segments {
 public:
  Segments(Ref x, const Ref& points)
      : x_(std::move(x)),
        first_(searchsorted(slice_of(points, 0, 1, points->shape[0] - 1), x_, side::right)),
        second_(step(Op::Minimum, first_ + 1, points->shape[0] - 1)),
        x0_(at(points, first_)),
        x1_(at(points, second_)) {}

  /// Of real values, in NumPy's steps: an infinite value spoils neither its neighbouring points nor a level stretch.
  [[nodiscard]] Ref interpolate(const Ref& values, const std::optional<Outside>& outside, Mode mode) const {
    const Ref y0 = at(values, first_);
    const Ref y1 = at(values, second_);
    const Ref slope = (y1 - y0) / (x1_ - x0_);
    const Ref forwards = slope * (x_ - x0_) + y0;
    const Ref backwards = slope * (x_ - x1_) + y1;
    Ref is_level = step(Op::LogicalAnd, step(Op::Equal, y0, y1), step(Op::Equal, x_, x_));
    Ref y = step(Op::Where, step(Op::IsNan, forwards), step(Op::Where, std::move(is_level), y0, backwards), forwards);
    y = step(Op::Where, step(Op::Equal, x_, x0_), y0, std::move(y));
    y = step(Op::Where, step(Op::Less, x_, x0_), outside ? scalar(outside->left, y0->type, "interp") : y0,
             std::move(y));
    return step_with(mode, Op::Where, step(Op::Greater, x_, x1_),
                     outside ? scalar(outside->right, y1->type, "interp") : y1, std::move(y));
  }

 private:
  [[nodiscard]] Ref at(const Ref& vector, const Ref& places) const {
    return cast_to(gather(vector, places, 0, nullptr, inner_mode()), x_->type);
  }

  Ref x_, first_, second_, x0_, x1_;
};

}  // namespace

Ref diff(Ref source, std::int64_t order, std::int64_t axis) {
  const int along = checked_axis(axis, source->shape, "diff");
  if (order < 0) fail<ValueError>("diff", "the order {} is negative", order);
  const FiniteCheck checked("diff", source);
  const DType type = widened(source->type);
  if (order >= source->shape[along]) return uniform_like(source, type, replace_axis(source->shape, along, {0}), false);

  for (; order > 0; --order) {
    const std::int64_t count = source->shape[along] - 1;
    source = step_with(order == 1 ? current_mode() : inner_mode(), type == DType::Bool ? Op::NotEqual : Op::Subtract,
                       slice_of(source, along, 1, count), slice_of(source, along, 0, count));
  }
  return checked(cast_to(std::move(source), type, current_mode()));
}

Ref interp(Ref x, const Ref& points, const Ref& values, DType type, const std::optional<Outside>& outside) {
  if (points->shape != values->shape) {
    fail<ShapeError>("interp", "there are {} points but {} values", points->shape[0], values->shape[0]);
  }
  if (points->shape[0] == 0) fail<ShapeError>("interp", "there are no points to interpolate between");
  const Dims shape = x->shape;
  const Segments segments(cast_to(flattened(std::move(x)), real_type(type)), points);
  if (!is_complex(type)) return reshape(segments.interpolate(values, outside, current_mode()), shape);

  std::optional<Outside> imaginary;
  if (outside) imaginary = {outside->left.value.imag(), outside->right.value.imag()};
  return reshape(last_step(Op::MakeComplex, segments.interpolate(step(Op::Real, values), outside, inner_mode()),
                           segments.interpolate(step(Op::Imag, values), imaginary, inner_mode())),
                 shape);
}

}  // namespace fusemat::detail::ops
