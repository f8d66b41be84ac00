#include "plan/partition/contractions.hpp"

#include <set>

#include "plan/lower/elements.hpp"
#include "plan/lower/staging.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

using detail::AxisSet;

bool is_unstored(const Value& value) { return !value.output && (value.mode.fused || value.mode.inner); }

/// The element-wise values that lead to the terms of `fold`, and are as large.
std::set<ValueId> formula_of_terms(const Graph& graph, const Value& fold) {
  std::set<ValueId> formula;
  for (std::vector<ValueId> pending{fold.operands[0]}; !pending.empty();) {
    const Value& value = graph[pending.back()];
    const bool is_new = is_elementwise(value.op) && is_unstored(value) &&
                        value.size() == graph.operand(fold, 0).size() && formula.insert(pending.back()).second;
    pending.pop_back();
    if (is_new) pending.insert(pending.end(), value.operands.begin(), value.operands.end());
  }
  return formula;
}

/// Whether nothing else needs the terms, or a step towards them, but other reductions in the same way.
bool is_private(const Graph& graph, const Value& fold, const std::set<ValueId>& formula) {
  return std::ranges::all_of(formula, [&](ValueId id) {
    return std::ranges::all_of(graph[id].users, [&](ValueId user) {
      return formula.contains(user) ||
             (id == fold.operands[0] && graph[user].op == Op::Reduce && graph[user].along.axes == fold.along.axes);
    });
  });
}

/// Lowers the terms over all their axes, to see along which each operand moves.
class Terms {
 public:
  Terms(const Graph& graph, const Value& fold, const std::set<ValueId>& formula)
      : shape_(graph.operand(fold, 0).shape), elements_(graph, [&](ValueId id) {
          const Value& value = graph[id];
          const bool widens = value.op == Op::Cast && is_unstored(value);
          return !formula.contains(id) && !widens && value.op != Op::Const && !is_index_map(graph, value);
        }) {
    const Position at = add_outer_axes(elements_.builder, shape_);
    elements_.element(fold.operands[0], {at});
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (shape_[axis] > 1) (detail::contains(fold.along.axes, axis) ? folded_ : kept_).push_back(axis);
      kernel_axis_.push_back(shape_[axis] > 1 ? kernel()[at[axis].terms[0].value].axis : -1);
    }
    for (Id id = 0; id < kernel().size(); ++id) {
      const auto moves = [&](int axis) { return moves_along(id, axis); };
      if (kernel()[id].code == Code::Load && std::ranges::any_of(folded_, moves)) operands_.push_back(id);
    }
  }

  [[nodiscard]] bool has_few_operands() const { return std::ssize(operands_) <= tuning::most_tiled_operands; }
  [[nodiscard]] bool has_narrow_operand() const {
    return std::ranges::any_of(kernel().instructions, [](const Instruction& step) { return is_half(step.type); });
  }

  /// The last two runs of axes along both of which no operand moves.
  [[nodiscard]] Sides sides_of_product() const {
    Sides sides;
    for (const int column : kept_) {
      for (const int row : kept_) {
        if (row < column && movers(row) != 0 && movers(column) != 0 && (movers(row) & movers(column)) == 0)
          sides = {moved_like(row), moved_like(column)};
      }
    }
    return sides;
  }

  /// The last axis, and the last before it that windows slide along. None, unless they do along all folded axes.
  [[nodiscard]] Sides sides_of_windows() const {
    AxisSet slid = 0;
    for (const int tap : folded_) {
      const auto found = std::ranges::find_if(kept_, [&](int axis) { return slide_together(axis, tap); });
      if (found == kept_.end() || (tap != folded_.front() && shape_[tap] > tuning::unrolled_length)) return {};
      slid |= 1U << *found;
    }
    const AxisSet columns = 1U << kept_.back();
    if ((slid & ~columns) != 0) return {std::bit_floor(slid & ~columns), columns};
    return {kept_.size() > 1 ? 1U << kept_[kept_.size() - 2] : 0, columns};
  }

 private:
  [[nodiscard]] const jit::Kernel& kernel() const { return elements_.builder.kernel; }
  [[nodiscard]] bool moves_along(Id id, int axis) const {
    return (kernel()[id].varies & jit::axis_bits(kernel_axis_[axis])) != 0;
  }

  /// A bit for each operand.
  [[nodiscard]] unsigned movers(int axis) const {
    unsigned bits = 0;
    for (const Id operand : operands_) bits = 2 * bits + (moves_along(operand, axis) ? 1 : 0);
    return bits;
  }

  [[nodiscard]] AxisSet moved_like(int axis) const {
    AxisSet axes = 0;
    for (const int other : kept_) axes |= movers(other) == movers(axis) ? 1U << other : 0;
    return axes;
  }

  [[nodiscard]] bool slide_together(int axis, int tap) const {
    const std::vector<bool> slides = find_sliding(elements_.builder, kernel_axis_[axis], kernel_axis_[tap]);
    return movers(axis) != 0 &&
           std::ranges::all_of(operands_, [&](Id operand) { return slides[operand] || !moves_along(operand, axis); });
  }

  Dims shape_;
  Elements elements_;
  std::vector<int> folded_, kept_, kernel_axis_;
  std::vector<Id> operands_;
};

/// `axes` of the terms of `fold`, as its result has them.
AxisSet in_result(AxisSet axes, const Value& fold, int rank) {
  if (fold.shape.size() == rank) return axes;
  AxisSet result = 0;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (!detail::contains(fold.along.axes, axis)) result = 2 * result + (detail::contains(axes, axis) ? 1 : 0);
  }
  return result;
}

}  // namespace

Tiling tiling_of_reduction(const Graph& graph, ValueId id, const jit::Target& target) {
  const Value& fold = graph[id];
  const Dims& shape = graph.operand(fold, 0).shape;
  const std::int64_t depth = element_count(shape) / fold.size();
  if (!fold.lengths.empty() || !tuning::is_worth_tiles(fold.size(), depth, target)) return {};
  const std::set<ValueId> formula = formula_of_terms(graph, fold);
  if (!is_private(graph, fold, formula)) return {};
  const Terms terms(graph, fold, formula);
  if (!terms.has_few_operands()) return {};

  Sides sides = terms.sides_of_product();
  const auto [shorter, longer] = std::minmax({folded_count(shape, sides.rows), folded_count(shape, sides.columns)});
  if (shorter > 1 && tuning::is_slight_product(shorter, depth)) return {.sequential = true};
  const bool slides = !tuning::are_sides_of_tiles(shorter, longer);
  if (slides) sides = terms.sides_of_windows();
  if (slides && (finds_position(fold.along.fold) || folded_count(shape, sides.columns) < tuning::shortest_side))
    return {};
  if (depth < tuning::shortest_tiled_depth) return {.sequential = slides};

  const Value& term = graph.operand(fold, 0);
  const bool is_product =
      term.op == Op::Multiply && term.mode.inner;  // for which no more is promised than for `matmul`
  return {.sides = {in_result(sides.rows, fold, shape.size()), in_result(sides.columns, fold, shape.size())},
          .slides = slides,
          .sequential = depth <= (is_product ? tuning::product_piece(1) : tuning::longest_sequential_sum),
          .is_narrow = target.has_matrix_units() && terms.has_narrow_operand()};
}

std::vector<bool> find_tiled_terms(const Graph& graph) {
  std::vector<bool> terms(graph.size());
  for (const Value& fold : graph.values) {
    if (fold.op != Op::Reduce || !fold.tiling.stays_in_thread()) continue;
    for (const ValueId id : formula_of_terms(graph, fold)) terms[id] = true;
  }
  return terms;
}

}  // namespace fusemat::plan
