#include "plan/graph.hpp"

namespace fusemat::plan {
namespace {

void find_users(Graph& graph) {
  for (Value& value : graph.values) value.users.clear();
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    if (!graph[id].live() || graph[id].same_as != no_value) continue;
    for (const ValueId operand : graph[id].operands) graph[operand].users.push_back(id);
  }
}

/// Whether BLAS can read `addend` as it lies: a dense matrix of the result's shape, or one row for all rows.
bool can_be_added(const Value& addend, const Value& product) {
  if (addend.op != Op::Data || addend.alignment < 16 || addend.strides != row_major_strides(addend.shape)) return false;
  const std::int64_t columns = product.shape[product.shape.size() - 1];
  const bool is_row = !addend.shape.empty() && addend.size() == columns &&
                      addend.shape[addend.shape.size() - 1] == columns && kind_of(addend.type) != detail::Kind::Complex;
  return is_row || addend.shape == product.shape;
}

/// Turns `product * scale` or `product + addend` into the product itself, if nothing else needs that.
void fold_into_product(Graph& graph, Value& value, int side) {
  const Value& product = graph.operand(value, side);
  const ValueId other_id = value.operands[1 - side];
  const Value& other = graph[other_id];
  if (product.op != Op::Matmul || product.output || product.users.size() != 1 || !product.mode.fused ||
      product.shape != value.shape || product.operands.size() > 2) {
    return;
  }
  if (value.op == Op::Multiply && other.op == Op::Const && !other.zero && product.word < 0 &&
      kind_of(value.type) == detail::Kind::Float) {
    value.operands = product.operands;
    value.word = other.word;
  } else if (value.op == Op::Add && can_be_added(other, product)) {
    value.operands = {product.operands[0], product.operands[1], other_id};
    value.word = product.word;
  } else {
    return;
  }
  value.op = Op::Matmul;
  value.mode = product.mode;
}

}  // namespace

void leave_totals_in_parts(Graph& graph) {
  constexpr int parts = 32;
  constexpr std::int64_t fewest = 16384;  // one block takes any fewer
  constexpr std::int64_t most = 1 << 18;  // so few blocks would be slow for more
  if (std::ranges::any_of(graph.values, &Value::in_place)) return;

  bool any = false;
  std::vector<bool> makes_scalar_output(graph.size());  // which would then need a kernel of its own
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    Value& value = graph[id];
    if (value.size() != 1) continue;
    makes_scalar_output[id] =
        value.output || std::ranges::any_of(value.users, [&](ValueId user) { return makes_scalar_output[user]; });
    if (value.op != Op::Reduce || !value.live() || makes_scalar_output[id] || !value.mode.fused) continue;
    const std::int64_t length = graph.operand(value, 0).size();
    if (length <= fewest || length > most || finds_position(value.along.fold)) continue;
    value.parts = parts;
    value.along.chunk = (length + 4 * parts - 1) / (4 * parts) * 4;
    any = true;
  }
  // Parts cannot be handed to the graph if a later launch fails, so the inputs must stay whole.
  for (Value& value : graph.values) value.dying = value.dying && !any;
}

void simplify(Graph& graph) {
  find_users(graph);
  for (Value& value : graph.values) {
    for (const int side : {0, 1}) {
      if ((value.op == Op::Multiply || value.op == Op::Add) && value.mode.fused) fold_into_product(graph, value, side);
    }
  }
  find_users(graph);
}

}  // namespace fusemat::plan
