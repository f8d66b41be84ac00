// Reductions and scans, which regroup their terms to run in parallel, without the harm that regrouping does.

#include "ops/folds.hpp"

#include "fusemat/detail/ops/arrange.hpp"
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

Ref in_chunks_or_whole(Fold fold, Ref source, int axis, Mode mode);

/// How long the pieces of a scan should be for there to be enough of them to fill a device; 0 to leave it whole.
std::int64_t scan_chunk(const Dims& shape, int axis) {
  const std::int64_t length = shape[axis];
  const std::int64_t lines = element_count(shape) / length;
  if (row_major_strides(shape)[axis] == 1) {  // a block of threads takes each piece of a row
    return lines < 1024 && length > 32768 ? 4096 : 0;
  }
  constexpr std::int64_t threads_wanted = 1 << 18;  // one thread takes each piece of a column
  if (lines >= threads_wanted / 2 || length <= 512) return 0;
  return std::max<std::int64_t>(64, element_count(shape) / threads_wanted);
}

/// A scan in chunks, each of which starts from the scan of the totals before it.
class ChunkedScan {
 public:
  ChunkedScan(Fold fold, Ref source, int axis, std::int64_t chunk)
      : fold_(fold),
        source_(std::move(source)),
        axis_(axis),
        chunk_(chunk),
        earlier_((source_->shape[axis] - 1) / chunk),
        chunks_(reshape(slice_of(source_, axis, 0, earlier_ * chunk), with_axis({earlier_, chunk}))),
        ends_(in_chunks_or_whole(fold, over_chunks(fold, chunks_), axis, inner_mode())) {}

  [[nodiscard]] Ref result(Mode mode) const {
    const bool is_real_sum = fold_ == Fold::Sum && kind_of(source_->type) == Kind::Float;
    Ref starts = padded_along(ends_, axis_, 1, 0, multiplies(fold_));
    Ref running = scan(fold_, source_, axis_, is_real_sum ? mode.as_inner() : mode, chunk_, std::move(starts));
    return is_real_sum ? meeting_ends(running, mode) : running;
  }

 private:
  [[nodiscard]] Dims with_axis(const Dims& extents) const { return replace_axis(source_->shape, axis_, extents); }

  [[nodiscard]] Ref over_chunks(Fold fold, Ref terms) const {
    return reduce(fold, std::move(terms), 2U << axis_, inner_mode(), Folded::Dropped);
  }

  /// `values`, which broadcasts to whole chunks, at each element of the source.
  [[nodiscard]] Ref at_elements(Ref values) const {
    Ref whole = broadcast_to(std::move(values), with_axis({earlier_ + 1, chunk_}), "scan");
    return slice_of(reshape(std::move(whole), with_axis({(earlier_ + 1) * chunk_})), axis_, 0, source_->shape[axis_]);
  }

  /// The value of each chunk at its elements, with `last` in the chunk that nothing follows.
  [[nodiscard]] Ref spread(Ref of_chunks, std::int64_t last) const {
    return at_elements(reshape(padded_along(std::move(of_chunks), axis_, 0, 1, last), with_axis({earlier_ + 1, 1})));
  }

  /// A chunk's total was summed in another order than its elements, so the next chunk may start a rounding error away
  /// from where this one ends. An element after which no term is negative is therefore held below that start, and one
  /// after which none is positive above it.
  [[nodiscard]] Ref meeting_ends(const Ref& running, Mode mode) const {
    const Ref place = cast_to(positions_along(axis_ + 1, chunks_->shape.size(), chunk_), DType::Int32);
    const Ref end = spread(ends_, 0);
    const auto held = [&](Mode in, const Ref& value, Op against, Op past) {
      Ref last = over_chunks(Fold::Max, step(against, chunks_, 0) * place);
      Ref is_after = step(Op::GreaterEqual, at_elements(place), spread(std::move(last), chunk_));
      return step_with(in, Op::Where, step(Op::LogicalAnd, std::move(is_after), step(past, value, end)), end, value);
    };
    return held(mode, held(mode.as_inner(), running, Op::Less, Op::Greater), Op::Greater, Op::Less);
  }

  Fold fold_;
  Ref source_;
  int axis_;
  std::int64_t chunk_;
  std::int64_t earlier_;  ///< how many chunks come before the last
  Ref chunks_;            ///< those, along an axis of their own
  Ref ends_;              ///< the scan at the end of each
};

Ref in_chunks_or_whole(Fold fold, Ref source, int axis, Mode mode) {
  if (source->shape[axis] == 1 || element_count(source->shape) == 0) return source;
  const std::int64_t chunk = scan_chunk(source->shape, axis);
  if (chunk == 0) return scan(fold, source, axis, mode);
  return ChunkedScan(fold, std::move(source), axis, chunk).result(mode);
}

}  // namespace

Ref reduced(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded) {
  const auto fold_with = [&](Fold how, Ref terms, Mode in) { return reduce(how, std::move(terms), axes, in, folded); };
  if (fold != Fold::Product) return fold_with(fold, std::move(source), mode);
  return product_of(source, folded_count(source->shape, axes), mode, fold_with);
}

Ref scanned(Fold fold, Ref source, int axis, Mode mode) {
  const auto fold_with = [&](Fold how, Ref terms, Mode in) {
    return in_chunks_or_whole(how, std::move(terms), axis, in);
  };
  if (fold != Fold::Product) return fold_with(fold, std::move(source), mode);
  return product_of(source, source->shape[axis], mode, fold_with);
}

}  // namespace fusemat::detail::ops
