// cuBLASLt's fast 16-bit kernels load 16 bytes at a time, and it has only far slower ones for other row lengths.

#include "plan/passes/passes.hpp"
#include "plan/passes/products.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

constexpr std::int64_t halves_in_a_load = 8;

bool is_worth_padding(const Graph& graph, ValueId id) {
  if (!is_product(graph[id]) || !is_half(graph.operand(graph[id], 0).type)) return false;
  const Dims& a = graph.operand(graph[id], 0).shape;
  const Dims& b = graph.operand(graph[id], 1).shape;
  if (a.size() != 3 || a[0] != 1) return false;  // batches may share an operand
  const bool is_ragged = b[1] % halves_in_a_load != 0 || b[2] % halves_in_a_load != 0;
  return is_ragged && std::min({a[1], b[1], b[2]}) >= tuning::padded_product;
}

ValueId with_padded_rows(Rewriter& graph, const Value& product) {
  const auto padded = [&](ValueId matrix, int axis) {
    const std::int64_t extent = graph[matrix].shape[axis];
    const std::int64_t more = round_up(extent, halves_in_a_load) - extent;
    return more == 0 ? matrix : graph.pad(matrix, axis, 0, more, 0);
  };
  const std::int64_t rows = graph[product.operands[0]].shape[1];
  const std::int64_t columns = graph[product.operands[1]].shape[2];

  Definition call = product;
  call.operands[0] = padded(call.operands[0], 2);
  call.operands[1] = padded(padded(call.operands[1], 1), 2);
  if (has_addend(graph, call)) {
    ValueId& addend = call.operands.back();
    addend = padded(graph.reshape(addend, {graph[addend].size() / columns, columns}), 1);
  }
  call.shape = {rows, round_up(columns, halves_in_a_load)};
  if (call.shape[1] == columns) call.shape = product.shape;
  const ValueId result = graph.step(call);
  if (call.shape == product.shape) return result;
  return graph.step(
      {.op = Op::Reshape, .type = call.type, .shape = product.shape, .operands = {graph.slice(result, 1, 0, columns)}});
}

}  // namespace

Graph pad_products(Graph graph, const jit::Target& /*target*/) {
  return Rewriter::rewrite(std::move(graph), is_worth_padding, with_padded_rows);
}

}  // namespace fusemat::plan
