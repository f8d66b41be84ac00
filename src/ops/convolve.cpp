// `convolve` and `correlate`: one sum over the windows of the larger operand, times the smaller.

#include "fusemat/detail/ops/convolve.hpp"

#include "fusemat/detail/ops/arrange.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// One of the two operands of a convolution.
struct Signal {
  Ref samples;
  bool is_reversed = false;  ///< the convolution is of `samples` from last to first
};

/// Some neighbours among the results of the full convolution along one axis.
struct ResultRun {
  std::int64_t first;
  std::int64_t count;
};

ResultRun results_for(conv_mode mode, std::int64_t a, std::int64_t w) {
  if (mode == conv_mode::same) return {(w - 1) / 2, a};
  if (a == 0 || w == 0) return {0, 0};
  return mode == conv_mode::full ? ResultRun{0, a + w - 1} : ResultRun{std::min(a, w) - 1, std::abs(a - w) + 1};
}

bool lies_within(const Dims& inner, const Dims& outer, const Dims& axes) {
  return std::ranges::all_of(axes, [&](int axis) { return inner[axis] <= outer[axis]; });
}

/// The samples that the windows of `results` cover, with zeros beyond the ends.
Ref covered(Ref samples, const Dims& taps, const Dims& axes, const PerAxis<ResultRun>& results) {
  Margins zeros{Dims::filled(taps.size(), 0), Dims::filled(taps.size(), 0)};
  for (int k = 0; k < axes.size(); ++k) {
    const int axis = static_cast<int>(axes[k]);
    const std::int64_t begin = results[k].first - (taps[axis] - 1);
    const std::int64_t end = results[k].first + results[k].count;
    const std::int64_t own_begin = std::max<std::int64_t>(begin, 0);
    const std::int64_t own_end = std::min(end, samples->shape[axis]);
    samples = slice_of(std::move(samples), axis, own_begin, own_end - own_begin);
    zeros.before[axis] = own_begin - begin;
    zeros.after[axis] = end - own_end;
  }
  return padded_with_zeros(std::move(samples), zeros);
}

/// The `results` along `axes` of the full convolution. The other axes broadcast.
Ref convolution(const Signal& source, const Signal& taps, const Dims& axes, const PerAxis<ResultRun>& results,
                std::string_view what) {
  const Dims& own = taps.samples->shape;
  Ref windows = covered(source.is_reversed ? flip(source.samples, axes) : source.samples, own, axes, results);
  // Each axis with several taps gets a new last one, along which they lie from last to first.
  Dims shape = own;
  Picks picks = whole_axes(own.size());
  for (const std::int64_t number : axes) {
    const int axis = static_cast<int>(number);
    if (own[axis] == 1) continue;
    if (shape.size() == Dims::capacity) {
      fail<ShapeError>(what, "the shapes {} and {} have too many axes to slide along; at rank {} the most is {}",
                       shape_text(source.samples->shape), shape_text(own), own.size(), Dims::capacity - own.size());
    }
    windows = slide(std::move(windows), axis, own[axis]);
    picks[axis] = taps.is_reversed ? Pick{shape.size()} : Pick{shape.size(), own[axis] - 1, -1};
    shape[axis] = 1;
    shape.push_back(own[axis]);
  }
  return sum_of_products(std::move(windows), view(taps.samples, shape, picks), shape.size() - own.size(), what);
}

Ref filtered(Signal a, Signal w, const Sliding& sliding, std::string_view what) {
  Dims shape = a.samples->shape;
  Dims axes;
  if (sliding.axis) {
    const int axis = checked_axis(*sliding.axis, shape, what);
    axes = {axis};
    w.samples = reshape(w.samples, replace_axis(Dims::filled(shape.size(), 1), axis, w.samples->shape));
  } else {
    for (int axis = 0; axis < shape.size(); ++axis) axes.push_back(axis);
  }
  const Dims taps = w.samples->shape;
  if (sliding.mode == conv_mode::valid && !lies_within(taps, shape, axes) && !lies_within(shape, taps, axes)) {
    fail<ShapeError>(what, "for conv_mode::valid one of the shapes {} and {} must lie within the other",
                     shape_text(shape), shape_text(taps));
  }

  const bool has_more_taps = element_count(taps) > folded_count(shape, checked_axes(axes, shape, what));
  PerAxis<ResultRun> results;
  for (const std::int64_t number : axes) {
    const int axis = static_cast<int>(number);
    const ResultRun run = results_for(sliding.mode, shape[axis], taps[axis]);
    results.push_back(run);
    shape[axis] = run.count;
  }
  require_valid(shape, what);
  if (element_count(shape) == 0 || element_count(taps) == 0) return empty_sums(a.samples, w.samples, shape);

  const FiniteCheck checked(what, a.samples, w.samples);
  // Every window holds all of the taps, so the fewer they are the less work there is, and the less that a NaN spoils.
  if (has_more_taps) std::swap(a, w);
  return checked(convolution(a, w, axes, results, what));
}

}  // namespace

Ref convolve(Ref a, Ref w, const Sliding& sliding) {
  return filtered({std::move(a)}, {std::move(w)}, sliding, "convolve");
}

Ref correlate(Ref a, Ref w, const Sliding& sliding) {
  if (is_complex(w->type)) w = step(Op::Conj, std::move(w));
  return filtered({std::move(a)}, {std::move(w), true}, sliding, "correlate");
}

}  // namespace fusemat::detail::ops
