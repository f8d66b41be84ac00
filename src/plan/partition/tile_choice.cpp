// Which products run in tiles of our own: any reduction that has the form of one, and a `matmul` if what fuses with it
// then saves more time than the library's faster multiplying would.

#include <functional>
#include <map>

#include "plan/edges.hpp"
#include "plan/partition/contractions.hpp"
#include "plan/partition/tiled_uses.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/products.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// A `matmul`, as it is recorded.
class Matmul {
 public:
  Matmul(const Graph& graph, const Value& product, const jit::Target& target)
      : graph_(graph), product_(product), target_(target), type_(graph.operand(product, 0).type) {
    const Dims& a = graph.operand(product, 0).shape;
    const Dims& b = graph.operand(product, 1).shape;
    const int last = a.size() - 1;
    for (int axis = 0; axis <= last; ++axis) {
      if (product.shape[axis] == 1) continue;
      if (axis == last - 1 || (axis < last && b[axis] == 1)) sides_.rows |= 1U << axis;
      if (axis == last || (axis < last - 1 && a[axis] == 1)) sides_.columns |= 1U << axis;
    }
    rows_ = folded_count(product.shape, sides_.rows);
    columns_ = folded_count(product.shape, sides_.columns);
    depth_ = a[last];
    if (last + 2 < Dims::capacity)
      pieces_ = tuning::pieces_of_depth(product.size(), depth_, std::min(rows_, columns_), target);
  }

  /// A thread computes an element of so short a product as it would any other formula.
  [[nodiscard]] bool is_slight() const {
    const bool is_short =
        depth_ < tuning::shortest_tiled_depth || tuning::is_slight_product(std::min(rows_, columns_), depth_);
    return is_short && is_large();
  }
  [[nodiscard]] bool has_two_sides() const { return std::min(rows_, columns_) > 1; }
  [[nodiscard]] bool has_library() const { return !is_integer(type_); }
  [[nodiscard]] bool suits_tiles() const {
    return is_large() && depth_ / pieces_ <= tuning::product_piece(1) &&
           tuning::are_sides_of_tiles(std::min(rows_, columns_), std::max(rows_, columns_));
  }

  [[nodiscard]] std::int64_t pieces() const { return pieces_; }
  [[nodiscard]] Tiling tiling() const {
    return {.sides = sides_,
            .sequential = true,
            .is_narrow = is_half(type_) && target_.has_matrix_units(),
            .repeats = true};
  }

  [[nodiscard]] ProductChoice estimate(const Reach& reach) const {
    const auto results = static_cast<double>(product_.size());
    const double terms = results * static_cast<double>(depth_);
    const auto operands =
        static_cast<double>(graph_.operand(product_, 0).bytes() + graph_.operand(product_, 1).bytes());
    const auto launch = [&](double work, double bytes) {
      return tuning::launch_microseconds(target_) +
             std::max(tuning::microseconds_to_compute(work, target_), tuning::microseconds_to_move(bytes, target_));
    };

    const tuning::TermCosts costs = tuning::costs_of_term(type_, product_.mode.fast, target_);
    const double stored = results * reach.bytes_stored;
    const auto whole = static_cast<double>(product_.bytes());
    const bool ends_there = reach.only_scales_and_adds && reach.passes <= 1;
    const double afterwards = launch(results * reach.work, reach.passes * whole + stored);
    const double slowness = tuning::slowness_of_library(std::min(rows_, columns_), target_);
    double in_library = launch(terms * costs.in_library, slowness * (operands + (ends_there ? stored : whole)));
    if (!ends_there) in_library += afterwards + tuning::microseconds_for_temporary(whole, target_);
    double work = terms * costs.in_tiles;
    for (const int k : {0, 1}) {
      if (!is_only_for_this(product_.operands[k])) continue;
      const Value& operand = graph_.operand(product_, k);
      in_library += launch(0, 2 * static_cast<double>(operand.bytes()));
      work += static_cast<double>(operand.size()) * tuning::cost_of_staging(k == 0 ? columns_ : rows_);
    }

    const double waste = tuning::waste_of_tiles(rows_, columns_, product_.size() * pieces_, target_);
    const double in_tiles =
        pieces_ > 1 ? launch(waste * work, operands + 2 * whole * static_cast<double>(pieces_)) + afterwards
                    : launch(reach.passes * waste * (work + results * reach.work), reach.passes * operands + stored);
    return {graph_.operand(product_, 0).shape, graph_.operand(product_, 1).shape, in_tiles, in_library,
            tuning::prefers_tiles(in_tiles, in_library, whole - stored, target_)};
  }

 private:
  [[nodiscard]] bool is_large() const {
    return product_.mode.fused && tuning::is_worth_tiles(product_.size() * pieces_, depth_ / pieces_, target_);
  }

  /// Whether `id` is a formula that a library would need stored, and nothing else does.
  [[nodiscard]] bool is_only_for_this(ValueId id) const {
    const Value& value = graph_[id];
    if (value.output || value.users.size() > 1) return false;
    return detail::is_view(value.op) ? is_only_for_this(value.operands[0]) : is_elementwise(value.op);
  }

  const Graph& graph_;
  const Value& product_;
  const jit::Target& target_;
  DType type_;
  Sides sides_;
  std::int64_t rows_, columns_, depth_, pieces_ = 1;
};

/// The same elements, from a copy whose rows are padded, if the hardware could not move them to tiles as they lie.
ValueId with_aligned_rows(Rewriter& graph, ValueId id) {
  Definition value = graph[id];
  const int last = value.shape.size() - 1;
  if (is_among(value.op, Op::View, Op::Reshape) && graph[value.operands[0]].size() <= graph[id].size()) {
    value.operands[0] = with_aligned_rows(graph, value.operands[0]);
    return graph.add(std::move(value));
  }
  if (detail::is_view(value.op) || !is_half(value.type) || graph[id].bytes() < tuning::fewest_realigned_bytes)
    return id;
  const std::int64_t row = value.shape[last];
  const std::int64_t more = round_up(row, 8) - row;
  if (more == 0 || more > row / 4) return id;
  Definition copy = graph[graph.pad(id, last, 0, more, 0)];
  copy.realigns = true;
  return graph.slice(graph.add(std::move(copy)), last, 0, row);
}

ValueId with_aligned_values(Rewriter& graph, const Value& attention) {
  Definition aligned = attention;
  aligned.operands[1] = with_aligned_rows(graph, aligned.operands[1]);
  return graph.add(std::move(aligned));
}

/// The pieces of a depth are one more batch axis, before the last two.
ValueId as_sum(Tiling tiling, std::int64_t pieces, Rewriter& graph, const Value& product) {
  const int last = product.shape.size() - 1;
  auto [a, b] = std::pair(product.operands[0], product.operands[1]);
  if (tiling.is_narrow && std::min(product.shape[last - 1], product.shape[last]) >= tuning::realigned_side) {
    a = with_aligned_rows(graph, a);
    b = with_aligned_rows(graph, b);
  }
  if (pieces > 1) {
    const std::int64_t piece = graph[a].shape[last] / pieces;
    a = graph.swap_axes(graph.cut(a, last, pieces, piece), last - 1, last);
    b = graph.cut(b, last - 1, pieces, piece);
    for (detail::AxisSet* side : {&tiling.sides.rows, &tiling.sides.columns})
      *side += *side >> (last - 1) << (last - 1);
  }
  Definition sum = graph[graph.sum_of_products(a, b, product.type)];
  sum.tiling = tiling;
  const ValueId sums = graph.add(std::move(sum));
  return pieces > 1 ? graph.reduce(Fold::Sum, sums, last - 1) : sums;
}

class TileChoice {
 public:
  TileChoice(Graph graph, const jit::Target& target) : graph_(std::move(graph)), target_(target) {}

  Graph apply() && {
    for (ValueId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op == Op::Reduce && graph_[id].batch == 0) choose_for_reduction(id);
      if (is_product(graph_[id])) choose_for_matmul(id);
      const Dims& shape = graph_[id].shape;
      if (graph_[id].op == Op::Attend && target_.has_matrix_units() &&
          shape[shape.size() - 2] >= tuning::realigned_side)
        steps_[id] = with_aligned_values;
    }
    // Those that match are replaced in order.
    auto next = steps_.begin();
    return Rewriter::rewrite(
        std::move(graph_), [&](const Graph&, ValueId id) { return steps_.contains(id); },
        [&](Rewriter& graph, const Value& value) { return next++->second(graph, value); });
  }

 private:
  void choose_for_reduction(ValueId id) {
    if (steps_.contains(id)) return;
    Tiling& tiling = graph_[id].tiling;
    const bool must_keep_order = tiling.sequential;
    tiling = tiling_of_reduction(graph_, id, target_);
    tiling.sequential = tiling.sequential || must_keep_order;
    if (!tiling.is_tiled()) return;
    tiling.repeats = true;
    const Reach reach = reach_from(graph_, id, tiling);
    const Value& fold = graph_[id];
    const std::int64_t depth = frame_of(graph_, fold).length();
    const double work = reach.work + static_cast<double>(tuning::usual_term_cost * depth);
    tiling.repeats = reach.passes <= 1 ||
                     (tiling.sequential && tuning::prefers_repeating(reach.passes, work, fold.bytes(), fold.type));
    fold_in_two_steps(reach);
  }

  void choose_for_matmul(ValueId id) {
    const Matmul product(graph_, graph_[id], target_);
    if (!product.has_two_sides() || graph_[id].shape.size() == Dims::capacity) return;
    const Reach reach = reach_from(graph_, id, product.tiling());
    bool uses_tiles = reach.is_attended || (product.suits_tiles() && !product.is_slight());
    if (uses_tiles && !reach.is_attended && product.has_library())
      uses_tiles = graph_.choices.emplace_back(product.estimate(reach)).uses_tiles;
    if (!uses_tiles && !product.is_slight()) return;
    const std::int64_t pieces = uses_tiles && !reach.is_attended ? product.pieces() : 1;
    steps_[id] = std::bind_front(as_sum, uses_tiles ? product.tiling() : Tiling{.sequential = true}, pieces);
    if (uses_tiles && pieces == 1) fold_in_two_steps(reach);
  }

  void fold_in_two_steps(const Reach& reach) {
    for (const auto& [id, first_axes] : reach.totals) {
      steps_[id] = [axes = first_axes](Rewriter& graph, const Value& total) {
        Definition first = total;
        first.along.axes = axes;
        first.shape = folded_shape(graph[total.operands[0]].shape, axes);
        Definition second = total;
        second.operands = {graph.step(std::move(first))};
        return graph.step(std::move(second));
      };
    }
  }

  Graph graph_;
  const jit::Target& target_;
  std::map<ValueId, Rewriter::Replace> steps_;
};

}  // namespace

Graph choose_tiles(Graph graph, const jit::Target& target) { return TileChoice(std::move(graph), target).apply(); }

}  // namespace fusemat::plan
