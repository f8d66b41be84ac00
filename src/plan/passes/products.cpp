// How each recorded product runs: as a sum, or in BLAS, with its batches arranged so that nothing is copied.

#include "plan/passes/products.hpp"

#include "plan/lower/strided.hpp"
#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// Of operands as they are recorded.
class Product {
 public:
  Product(Rewriter& graph, ValueId a, ValueId b, DType type, const jit::Target& target)
      : graph_(graph), target_(target), a_(a), b_(b), type_(type), shape_(graph[a].shape), last_(shape_.size() - 1) {
    for (int axis = 0; axis < last_ - 1; ++axis) shape_[axis] = std::max(shape_[axis], graph[b].shape[axis]);
    m_ = shape_[last_ - 1];
    k_ = shape_[last_];
    n_ = shape_[last_] = graph[b].shape[last_];
    batches_ = element_count(shape_) / (m_ * n_);
  }

  /// A product with a vector reads each element once, as any reduction does. Only that may have late `lengths`.
  ValueId write(const Lengths& lengths = {}) {
    if (is_integer(type_) || k_ == 1 || is_tiny() || !lengths.empty()) return as_sum(lengths);
    if (n_ == 1 && m_ > 1 && shared_from(a_, b_) < last_ - 1) return result_of(transposed(b_), transposed(a_));
    if (const std::optional<ValueId> product = with_batches_as_rows()) return *product;
    if (std::min(m_, n_) == 1 || has_few_long_sums()) return as_sum();
    const std::int64_t piece = tuning::product_piece(std::min(m_, n_));
    return k_ / piece >= tuning::fewest_product_pieces ? in_pieces(piece) : in_blas();
  }

 private:
  [[nodiscard]] bool is_tiny() const {
    if (std::max(k_, n_) > tuning::tiny_product) return false;
    return (batches_ > 1 && m_ <= tuning::tiny_product) || batches_ * m_ >= tuning::thin_product_rows;
  }

  [[nodiscard]] bool has_few_long_sums() const {
    return target_.is_gpu() && std::max(m_, n_) <= tuning::tiny_product && k_ >= tuning::product_piece(1);
  }

  /// A sum over a broadcast, which fuses with its neighbours.
  ValueId as_sum(const Lengths& lengths = {}) { return graph_.sum_of_products(a_, b_, type_, lengths); }

  /// Matrices that are all multiplied by the same one are a single taller matrix, unless that takes a copy of them.
  std::optional<ValueId> with_batches_as_rows() {
    const int first = shared_from(b_, a_);
    if (first == last_ - 1) return {};
    Dims taller = graph_[a_].shape;
    for (int axis = first; axis < last_ - 1; ++axis) taller[last_ - 1] *= std::exchange(taller[axis], 1);
    const ValueId a = graph_.reshape(a_, taller);
    if (m_ > 1 && bytes_copied_for(a, a_) > 0) return {};
    ValueId b = b_;
    for (int axis = first; axis < last_ - 1; ++axis) b = graph_.slice(b, axis, 0, 1);
    return result_of(a, b);
  }

  /// The first of the last batch axes along which `shared` is one matrix and `other` is many.
  [[nodiscard]] int shared_from(ValueId shared, ValueId other) const {
    int first = last_ - 1;
    for (int axis = last_ - 2; axis >= 0 && repeats(shared, axis) && graph_[other].shape[axis] == shape_[axis];
         --axis) {
      if (shape_[axis] > 1) first = axis;
    }
    return first;
  }

  [[nodiscard]] bool repeats(ValueId matrices, int axis) const {
    if (graph_[matrices].shape[axis] == 1) return true;
    const std::optional<StridedOperand> found = through_views<GraphBuilder>(graph_, matrices);
    return found && found->layout.strides[axis] == 0;
  }

  /// What it costs to give BLAS `arranged` in place of `original`, which has the same elements.
  [[nodiscard]] std::int64_t bytes_copied_for(ValueId arranged, ValueId original) const {
    const auto is_read_as_it_lies = [&](ValueId matrices) {
      const std::optional<StridedOperand> found = through_views<GraphBuilder>(graph_, matrices);
      return found && routines::matmul.accepts(0, found->layout);
    };
    return is_read_as_it_lies(original) && !is_read_as_it_lies(arranged) ? graph_[arranged].bytes() : 0;
  }

  ValueId transposed(ValueId matrices) { return graph_.swap_axes(matrices, last_ - 1, last_); }

  /// From another product that has the same elements in the same order.
  ValueId result_of(ValueId a, ValueId b) {
    const ValueId product = Product(graph_, a, b, type_, target_).write();
    return graph_.step({.op = Op::Reshape, .type = type_, .shape = shape_, .operands = {product}});
  }

  /// BLAS adds the terms of a product one after another, so its error grows with their number. A long inner axis is
  /// cut into a batch of pieces, whose results add up as in `sum`.
  ValueId in_pieces(std::int64_t piece) {
    const std::int64_t pieces = k_ / piece;
    const ValueId a = graph_.swap_axes(graph_.cut(a_, last_, pieces, piece), last_ - 1, last_);
    const ValueId parts = Product(graph_, a, graph_.cut(b_, last_ - 1, pieces, piece), type_, target_).in_blas();
    const ValueId total = graph_.reduce(Fold::Sum, parts, last_ - 1);
    const std::int64_t rest = k_ % piece;
    if (rest == 0) return total;
    const ValueId a_rest = graph_.slice(a_, last_, k_ - rest, rest);
    const ValueId tail = Product(graph_, a_rest, graph_.slice(b_, last_ - 1, k_ - rest, rest), type_, target_).write();
    return graph_.apply(Op::Add, {total, tail});
  }

  ValueId in_blas() {
    const ValueId a = for_each_batch(a_);
    const ValueId b = for_each_batch(b_);
    std::vector operands{graph_.reshape(a, {batches_, m_, k_}), graph_.reshape(b, {batches_, k_, n_})};
    if (keeps_batch_axes(bytes_copied_for(operands[0], a) + bytes_copied_for(operands[1], b))) operands = {a, b};
    return graph_.step(
        {.op = Op::Routine, .type = type_, .shape = shape_, .operands = operands, .use = {&routines::matmul}});
  }

  /// One call of BLAS goes along one batch axis. To merge them all would copy so many `bytes`.
  [[nodiscard]] bool keeps_batch_axes(std::int64_t bytes) const {
    if (bytes == 0) return false;
    const std::int64_t calls = batches_ / *std::max_element(shape_.begin(), shape_.end() - 2);
    bool is_broadcast = false;
    for (int axis = 0; axis < last_ - 1; ++axis) {
      is_broadcast = is_broadcast || (shape_[axis] > 1 && (repeats(a_, axis) || repeats(b_, axis)));
    }
    if (is_broadcast && calls <= tuning::few_product_calls) return true;
    return bytes / calls >= tuning::product_call_bytes(target_.is_gpu());
  }

  ValueId for_each_batch(ValueId matrices) {
    Dims each = graph_[matrices].shape;
    std::copy(shape_.begin(), shape_.end() - 2, each.begin());
    if (!target_.is_gpu() && graph_[matrices].type != type_) {  // OpenBLAS has no 16-bit floats
      for (int axis = 0; axis < last_ - 1; ++axis) {
        if (repeats(matrices, axis)) matrices = graph_.slice(matrices, axis, 0, 1);
      }
      matrices = graph_.cast(matrices, type_);
    }
    return graph_.broadcast(matrices, each);
  }

  Rewriter& graph_;
  const jit::Target& target_;
  ValueId a_, b_;
  DType type_;
  Dims shape_;
  int last_;
  std::int64_t batches_, m_, k_, n_;
};

}  // namespace

Graph choose_products(Graph graph, const jit::Target& target) {
  return Rewriter::rewrite(
      std::move(graph), [](const Graph& old, ValueId id) { return is_product(old[id]); },
      [&](Rewriter& rewriter, const Value& value) {
        return Product(rewriter, value.operands[0], value.operands[1], value.type, target).write(value.lengths);
      });
}

}  // namespace fusemat::plan
