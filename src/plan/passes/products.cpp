#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"
#include "routines/matmul/matmul.hpp"

namespace fusemat::plan {
namespace {

bool is_product(const Value& value) { return value.use.routine == &routines::matmul; }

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
    const bool is_tiny = batches_ > 1 && std::max({m_, n_, k_}) <= tuning::tiny_product;
    if (is_integer(type_) || std::min({m_, n_, k_}) == 1 || is_tiny) return as_sum(lengths);
    const std::int64_t piece = tuning::product_piece(std::min(m_, n_));
    return k_ / piece >= tuning::fewest_product_pieces ? in_pieces(piece) : in_blas();
  }

 private:
  /// A sum over a broadcast, which fuses with its neighbours.
  ValueId as_sum(const Lengths& lengths) {
    const ValueId a = graph_.reshape(graph_.cast(a_, type_), replace_axis(graph_[a_].shape, last_, {k_, 1}));
    const ValueId b = graph_.reshape(graph_.cast(b_, type_), replace_axis(graph_[b_].shape, last_ - 1, {1, k_}));
    return graph_.reduce(Fold::Sum, graph_.apply(Op::Multiply, {a, b}), last_, lengths);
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
    return graph_.step({.op = Op::Routine,
                        .type = type_,
                        .shape = shape_,
                        .operands = {as_batch(a_, m_, k_), as_batch(b_, k_, n_)},
                        .use = {&routines::matmul}});
  }

  ValueId as_batch(ValueId matrices, std::int64_t rows, std::int64_t columns) {
    if (!target_.is_gpu()) matrices = graph_.cast(matrices, type_);  // OpenBLAS has no 16-bit floats
    const Dims each = replace_axis(replace_axis(shape_, last_ - 1, {rows}), last_, {columns});
    return graph_.reshape(graph_.broadcast(matrices, each), {batches_, rows, columns});
  }

  Rewriter& graph_;
  const jit::Target& target_;
  ValueId a_, b_;
  DType type_;
  Dims shape_;
  int last_;
  std::int64_t batches_, m_, k_, n_;
};

/// BLAS does not read its operands when it scales them by 0, which would lose their NaNs.
bool can_scale(const Value& scale) {
  return scale.op == Op::Const && scale.word >= 0 && !scale.zero && kind_of(scale.type) == detail::Kind::Float;
}

/// Whether BLAS can read `addend` as it lies: a dense matrix of the result's shape, or one row for all rows.
bool can_add(const Value& addend, const Value& product) {
  if (addend.alignment < 16 || addend.strides != row_major_strides(addend.shape)) return false;
  const std::int64_t columns = product.shape[product.shape.size() - 1];
  const bool is_row = !addend.shape.empty() && addend.size() == columns &&
                      addend.shape[addend.shape.size() - 1] == columns && !is_complex(addend.type);
  return is_row || addend.shape == product.shape;
}

/// Whether `value` is a product that nothing else needs, on its left, times a scale or plus an addend.
bool folds_into_product(const Graph& graph, const Value& value, bool right_is_stored) {
  const Value& product = graph.operand(value, 0);
  const Value& other = graph.operand(value, 1);
  if (!is_product(product) || product.output || product.users.size() != 1 || product.shape != value.shape) return false;
  if (!product.mode.fused || !value.mode.fused) return false;
  return value.op == Op::Multiply ? can_scale(other) : right_is_stored && can_add(other, product);
}

/// Says which uses of `op` fold, and puts their products on the left.
std::vector<bool> find_folding(Graph& graph, Op op) {
  std::vector<bool> folds(graph.size());
  const auto is_stored = [&](ValueId id) {
    const Value& value = graph[id];
    return value.op == Op::Data || is_routine_result(value.op) || folds[id] || can_run_in_place(graph, value);
  };
  for (ValueId id = 0; id < graph.size(); ++id) {
    Value& value = graph[id];
    for (int side = 0; side < 2 && value.op == op && !folds[id]; ++side) {
      std::swap(value.operands[0], value.operands[1]);
      folds[id] = folds_into_product(graph, value, is_stored(value.operands[1]));
    }
  }
  return folds;
}

ValueId with_one_more_operand(Rewriter& graph, const Value& value) {
  Definition product = graph[value.operands[0]];
  const ValueId other = value.operands[1];
  const Definition scale{.op = Op::Const, .type = value.type, .word = graph[other].word};
  product.operands.push_back(value.op == Op::Multiply ? graph.add(scale) : other);
  return graph.add(std::move(product));
}

}  // namespace

Graph choose_products(Graph graph, const jit::Target& target) {
  return Rewriter::rewrite(
      std::move(graph), [](const Graph& old, ValueId id) { return is_product(old[id]); },
      [&](Rewriter& rewriter, const Value& value) {
        return Product(rewriter, value.operands[0], value.operands[1], value.type, target).write(value.lengths);
      });
}

Graph fold_into_products(Graph graph, const jit::Target& /*target*/) {
  for (const Op op : {Op::Multiply, Op::Add}) {  // one of each, in the order in which BLAS applies them
    const std::vector<bool> folds = find_folding(graph, op);
    graph =
        Rewriter::rewrite(std::move(graph), [&](const Graph&, ValueId id) { return folds[id]; }, with_one_more_operand);
  }
  return graph;
}

}  // namespace fusemat::plan
