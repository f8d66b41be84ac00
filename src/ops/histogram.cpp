// `histogram` and `bincount`: each element finds its bin, and is scattered there.

#include "fusemat/detail/ops/histogram.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// Adds 1, or its weight, to the bin of each element. Unless they are `checked`, the bin -1 is none.
Ref count_in_bins(Ref bins, std::int64_t count, Ref weights, const char* what, const Indexing* checked = nullptr) {
  require_valid(Dims{count}, what);
  if (!weights) weights = uniform_like(bins, DType::Int64, {}, 1);
  const FiniteCheck finite(what, weights);
  const DType type = sum_type(weights->type);
  Ref terms = flattened(broadcast_to(cast_to(detach(std::move(weights)), type), bins->shape, what));
  Ref zeros = uniform_like(bins->device ? bins : terms, type, {count}, 0);
  if (count == 0) return zeros;
  return finite(
      scattered(Fold::Sum, zeros, flattened(detach(std::move(bins))), std::move(terms), 0, checked, current_mode()));
}

void require_ascending(const Ref& edges) {
  const std::int64_t count = edges->shape[0] - 1;
  if (count == 0) return;
  const Ref ascends = step(Op::LessEqual, slice_of(edges, 0, 0, count), slice_of(edges, 0, 1, count));
  const auto at = read_scalar<std::int64_t>(reduced(
      Fold::Min, step(Op::Where, ascends, count, iota(count, edges->device)), 1, inner_mode(), Folded::Dropped));
  if (at == count) return;
  const auto text = [&](std::int64_t k) {
    Ref edge = slice_of(edges, 0, k, 1);
    if (widened(edges->type) == DType::Float32)
      return fmt::to_string(read_scalar<float>(cast_to(edge, DType::Float32)));
    if (edges->type == DType::Float64) return fmt::to_string(read_scalar<double>(edge));
    if (edges->type == DType::UInt64) return fmt::to_string(read_scalar<std::uint64_t>(edge));
    return fmt::to_string(read_scalar<std::int64_t>(cast_to(edge, DType::Int64)));
  };
  fail<ValueError>("histogram", "the edges must ascend, but {} at position {} follows {}", text(at + 1), at + 1,
                   text(at));
}

Ref edge_at(const Ref& edges, std::int64_t k) { return reshape(slice_of(edges, 0, k, 1), {}); }

/// The bin of each element is its `first`, or one of so many `more` after that.
struct Candidates {
  Ref first;
  std::int64_t more;
};

/// Each step of a search waits for the one before. So the span of the inner edges is cut into equal cells, and a table
/// says how many edges lie before each. Rounding keeps order, so only the edges in an element's own cell are in doubt.
Candidates from_table(const Ref& elements, const Ref& edges, DType index) {
  const std::int64_t inner = edges->shape[0] - 2;
  const std::int64_t cells = std::clamp<std::int64_t>(16 * inner, 1 << 12, 1 << 18);
  const Ref low = cast_to(edge_at(edges, 1), DType::Float64);
  const Ref scale = static_cast<double>(cells) / (edge_at(edges, inner) - low);
  const auto cell_of = [&](const Ref& x) {
    Ref place = cast_to((x - low) * scale, DType::Int32);  // it saturates, and NaN gives 0
    return step(Op::Minimum, step(Op::Maximum, std::move(place), 0), cells - 1);
  };
  const Ref crowds = count_in_bins(cell_of(slice_of(edges, 0, 1, inner)), cells, {}, "histogram");
  const Ref before = cast_to(scanned(Fold::Sum, crowds, 0, inner_mode()) - crowds, index);
  const Ref largest_crowd = reduced(Fold::Max, crowds, 1, inner_mode(), Folded::Dropped);
  evaluate(std::array{before, largest_crowd});
  return {gather(before, cell_of(elements), 0, nullptr, inner_mode()), read_scalar<std::int64_t>(largest_crowd)};
}

/// For each element of a vector, the last bin that starts at or below it, or else the first.
Ref bins_between(const Ref& elements, const Ref& edges) {
  constexpr std::int64_t most_compared = 16;          // which needs no look-up, and so vectorises
  constexpr std::int64_t fewest_for_table = 1 << 16;  // that repay its launches and its wait
  const std::int64_t last = edges->shape[0] - 2;
  const DType index = index_type_for(2 * last);
  const Ref zeros = uniform_like(elements, index, elements->shape, 0);
  if (last <= most_compared) {
    Ref bin = zeros;
    for (std::int64_t k = 1; k <= last; ++k) bin = bin + step(Op::LessEqual, edge_at(edges, k), elements);
    return bin;
  }
  auto [bin, more] = elements->shape[0] < std::max(fewest_for_table, last) ? Candidates{zeros, last}
                                                                           : from_table(elements, edges, index);
  for (; more > 0; more /= 2) {
    const Ref later = step(Op::Minimum, bin + (more + 1) / 2, last);
    // On the CPU a select would become a branch, and be mispredicted.
    bin = step(Op::Maximum, bin, later * step(Op::LessEqual, gather(edges, later, 0, nullptr, inner_mode()), elements));
  }
  return bin;
}

}  // namespace

Ref histogram(Ref source, std::int64_t bins, double low, double high, Ref weights) {
  if (bins < 1) fail<ValueError>("histogram", "there must be at least one bin, not {}", bins);
  if (!std::isfinite(high - low) || low > high)
    fail<ValueError>("histogram", "the limits must be finite and ascend, but are {} and {}", low, high);
  if (low == high) {  // as in NumPy
    low -= 0.5;
    high += 0.5;
  }
  const double width = (high - low) / static_cast<double>(bins);
  const double spacing = std::numeric_limits<double>::epsilon() * std::max(std::abs(low), std::abs(high));
  if (width < std::max(2 * spacing, std::numeric_limits<double>::min()))
    fail<ValueError>("histogram", "a double cannot tell {} bins from {} to {} apart", bins, low, high);

  // Rounding may put an element on the wrong side of the nearest edge, so it is compared with that, as linspace has it.
  const Ref x = cast_to(std::move(source), DType::Float64);
  const Ref nearest = step(Op::Rint, (x - low) * (1 / width));
  Mode exact = inner_mode();
  exact.fast = false;
  const Ref is_below = step(Op::Less, x, step_with(exact, Op::Add, nearest * width, low));
  const DType index = index_type_for(bins);
  Ref bin = step(Op::Minimum, cast_to(nearest, index) - is_below, bins - 1);
  Ref is_inside = step(Op::LogicalAnd, step(Op::GreaterEqual, x, low), step(Op::LessEqual, x, high));
  return count_in_bins(step(Op::Where, std::move(is_inside), std::move(bin), -1), bins, std::move(weights),
                       "histogram");
}

Ref histogram(Ref source, Ref edges, Ref weights) {
  const std::int64_t bins = edges->shape[0] - 1;
  if (bins < 0) fail<ShapeError>("histogram", "there are no edges");
  edges = detach(std::move(edges));
  evaluate(std::array{edges});
  require_ascending(edges);
  const Dims shape = source->shape;
  const Ref x = flattened(std::move(source));
  Ref is_inside =
      step(Op::LogicalAnd, step(Op::GreaterEqual, x, edge_at(edges, 0)), step(Op::LessEqual, x, edge_at(edges, bins)));
  Ref bin = step(Op::Where, std::move(is_inside), bins_between(x, edges), -1);
  return count_in_bins(reshape(std::move(bin), shape), bins, std::move(weights), "histogram");
}

Ref bincount(Ref keys, std::int64_t count, Ref weights) {
  static constexpr Indexing counting{"bincount", false};
  if (count == 0 && element_count(keys->shape) > 0)
    fail<IndexError>("bincount", "every key is out of range for 0 bins");
  // A negative key must not count from the end. It stays out of range in any type that holds twice the count.
  const bool is_narrow = size_of(keys->type) <= 4 && fits(count, DType::Int32);
  return count_in_bins(cast_to(std::move(keys), is_narrow ? DType::UInt32 : DType::UInt64), count, std::move(weights),
                       "bincount", &counting);
}

}  // namespace fusemat::detail::ops
