// Reductions and scans, which regroup their terms to run in parallel, without the harm that regrouping does.

#include "ops/folds.hpp"

#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// What one in the exponent of a `Fold::ScaledProduct` is worth, and its root, which bounds the factor beside it.
constexpr double scale = 0x1p700;
constexpr double half_scale = 0x1p350;

Ref either_way(const Ref& goes_up, double up, const Ref& goes_down, double down, double neither) {
  return step(Op::Where, goes_up, up, step(Op::Where, goes_down, down, neither));
}

Ref as_scaled(const Ref& x) {
  if (x->type != DType::Float64) return cast_to(x, DType::Complex128);
  const Ref is_huge = step(Op::Greater, step(Op::Abs, x), half_scale);
  const Ref is_tiny = step(Op::Less, step(Op::Abs, x), 1 / half_scale);
  return step(Op::MakeComplex, x * either_way(is_huge, 1 / scale, is_tiny, scale, 1),
              either_way(is_huge, 1, is_tiny, -1, 0));
}

Ref from_scaled(const Ref& pairs, DType type, Mode mode) {
  const Ref exponent = step(Op::Imag, pairs);
  Ref x = step(Op::Real, pairs);
  // So many steps take any factor out of the range of `type`.
  for (int k = 0; k < (type == DType::Float64 ? 3 : 1); ++k) {
    x = std::move(x) * either_way(step(Op::Greater, exponent, k), scale, step(Op::Less, exponent, -k), 1 / scale, 1);
  }
  return cast_to(std::move(x), type, mode);
}

/// The product of `source` by `fold_with(fold, terms, mode)`, of `length` factors each. As they are, regrouping would
/// turn {2, 0.5, 2, 0.5, ...} into infinity times 0, and make equal factors all round the same way.
template <class FoldWith>
Ref product_of(const Ref& source, std::int64_t length, Mode mode, const FoldWith& fold_with) {
  if (!is_inexact(source->type) || length <= 1) return fold_with(Fold::Product, source, mode);
  const Mode inner = mode.as_inner();
  if (!is_complex(source->type)) {
    return from_scaled(fold_with(Fold::ScaledProduct, as_scaled(source), inner), source->type, mode);
  }
  // The plain product is exact more often, so magnitudes and directions are used only where it has gone astray.
  const Ref z = cast_to(source, DType::Complex128);
  const Ref plain = fold_with(Fold::Product, z, inner);
  const Ref size = product_of(step(Op::Abs, z), length, inner, fold_with);
  Ref agrees =
      step(Op::LessEqual, step(Op::Abs, step(Op::Abs, plain) - size), size * (0x1p-48 * static_cast<double>(length)));
  Ref stands = step(Op::LogicalOr, std::move(agrees), step(Op::LogicalNot, step(Op::IsFinite, size)));
  Ref polar = size * fold_with(Fold::Product, step(Op::Sign, z), inner);
  return cast_to(step(Op::Where, std::move(stands), plain, std::move(polar)), source->type, mode);
}

}  // namespace

Ref reduced(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded) {
  const auto fold_with = [&](Fold how, Ref terms, Mode in) { return reduce(how, std::move(terms), axes, in, folded); };
  if (fold != Fold::Product) return fold_with(fold, std::move(source), mode);
  return product_of(source, folded_count(source->shape, axes), mode, fold_with);
}

Ref scanned(Fold fold, Ref source, int axis, Mode mode) {
  const auto fold_with = [&](Fold how, Ref terms, Mode in) { return scan(how, std::move(terms), axis, in); };
  if (fold != Fold::Product) return fold_with(fold, std::move(source), mode);
  return product_of(source, source->shape[axis], mode, fold_with);
}

}  // namespace fusemat::detail::ops
