// What follows a product, as far as BLAS can do it before it stores the result.

#include "plan/passes/passes.hpp"
#include "plan/passes/products.hpp"
#include "plan/passes/rewriter.hpp"

namespace fusemat::plan {
namespace {

/// BLAS does not read its operands when it scales them by 0, which would lose their NaNs.
bool can_scale(const Value& scale) {
  return scale.op == Op::Const && scale.word >= 0 && !scale.zero && kind_of(scale.type) == detail::Kind::Float;
}

/// Finds the values that a call of BLAS can compute, and puts the product among their operands on the left.
class Epilogues {
 public:
  explicit Epilogues(Graph& graph) : graph_(graph), calls_(graph.size()) {
    for (ValueId id = 0; id < graph.size(); ++id) {
      Value& value = graph[id];
      if (is_product(value)) {
        calls_[id] = {id, value.mode.fused ? Stage::Multiplied : Stage::Rounded};
      } else if (is_among(value.op, Op::Reshape, Op::Cast)) {
        calls_[id] = continued_by(value);
      }
      for (int side = 0; side < 2 && is_among(value.op, Op::Multiply, Op::Add) && !extends_a_call(id); ++side) {
        std::swap(value.operands[0], value.operands[1]);
        calls_[id] = continued_by(value);
      }
    }
  }

  [[nodiscard]] bool extends_a_call(ValueId id) const {
    return calls_[id].product != no_value && calls_[id].product != id;
  }

 private:
  /// BLAS does each at most once, and in this order.
  enum class Stage : std::uint8_t { Multiplied, Scaled, Added, Rounded };

  struct Call {
    ValueId product = no_value;  ///< none if no call computes the value
    Stage stage = Stage::Multiplied;
    ValueId addend = no_value;
  };

  static bool has_one_use(const Value& value) { return !value.output && value.users.size() == 1; }

  /// The call behind the first operand of `value`, once it computes that too.
  [[nodiscard]] Call continued_by(const Value& value) const {
    const Value& before = graph_.operand(value, 0);
    const Call call = calls_[value.operands[0]];
    if (call.product == no_value || !has_one_use(before)) return {};
    if (value.op == Op::Reshape) return call;
    if (!value.mode.fused || before.shape != value.shape) return {};
    const ValueId other = value.operands.back();
    if (value.op == Op::Multiply && call.stage < Stage::Scaled && can_scale(graph_[other])) {
      return {call.product, Stage::Scaled};
    }
    if (value.op == Op::Add && call.stage < Stage::Added && should_add(call, value)) {
      return {call.product, Stage::Added, other};
    }
    if (call.stage < Stage::Rounded && can_round(call, value, call.addend)) return {call.product, Stage::Rounded};
    return {};
  }

  /// A row that has to be computed first takes a kernel, which pays only if that spares one over the whole result.
  [[nodiscard]] bool should_add(const Call& call, const Value& sum) const {
    const ValueId addend = sum.operands[1];
    if (!lies_as_addend(call, graph_[addend], sum)) return false;
    if (is_stored(addend) || (sum.users.empty() && graph_[addend].size() < sum.size())) return true;
    const Value* last = &sum;
    while (has_one_use(*last) && graph_[last->users[0]].op == Op::Reshape) last = &graph_[last->users[0]];
    return has_one_use(*last) && can_round(call, graph_[last->users[0]], addend);
  }

  /// BLAS can round to the type of 16-bit factors, if any addend has that type too.
  [[nodiscard]] bool can_round(const Call& call, const Value& cast, ValueId addend) const {
    const DType factors = graph_.operand(graph_[call.product], 0).type;
    if (cast.op != Op::Cast || !cast.mode.fused || cast.type != factors) return false;
    if (addend == no_value) return true;
    if (graph_[addend].op != Op::Cast) return false;
    const ValueId narrow = graph_[addend].operands[0];
    return graph_[narrow].type == factors && is_dense_and_aligned(graph_[narrow]) &&
           (is_stored(narrow) || graph_[narrow].size() < cast.size());
  }

  /// As a dense matrix of the result's shape, or as one row for all rows.
  [[nodiscard]] bool lies_as_addend(const Call& call, const Value& addend, const Value& sum) const {
    const Dims& right = graph_.operand(graph_[call.product], 1).shape;
    const std::int64_t columns = right[right.size() - 1];
    const bool is_row = !addend.shape.empty() && addend.size() == columns &&
                        addend.shape[addend.shape.size() - 1] == columns && !is_complex(addend.type);
    return is_dense_and_aligned(addend) && (is_row || addend.shape == sum.shape);
  }

  static bool is_dense_and_aligned(const Value& value) {
    return value.alignment >= 16 && value.strides == row_major_strides(value.shape);
  }

  [[nodiscard]] bool is_stored(ValueId id) const {
    const Value& value = graph_[id];
    return value.op == Op::Data || is_routine_result(value.op) || extends_a_call(id) || can_run_in_place(graph_, value);
  }

  const Graph& graph_;
  std::vector<Call> calls_;
};

ValueId extended_call(Rewriter& graph, const Value& value) {
  Definition call = graph[value.operands[0]];
  const ValueId other = value.operands.back();
  if (value.op == Op::Multiply) {
    call.operands.push_back(graph.add({.op = Op::Const, .type = value.type, .word = graph[other].word}));
  } else if (value.op == Op::Add) {
    call.operands.push_back(other);
  } else if (ValueId& last = call.operands.back(); value.op == Op::Cast && has_addend(graph, call)) {
    last = graph[last].operands[0];
  }
  call.type = value.type;
  call.shape = value.shape;
  return graph.add(std::move(call));
}

}  // namespace

Graph fold_into_products(Graph graph, const jit::Target& /*target*/) {
  if (std::ranges::none_of(graph.values, is_product)) return graph;
  const Epilogues epilogues(graph);
  return Rewriter::rewrite(
      std::move(graph), [&](const Graph&, ValueId id) { return epilogues.extends_a_call(id); }, extended_call);
}

}  // namespace fusemat::plan
