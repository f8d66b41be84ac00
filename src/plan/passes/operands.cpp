#include "plan/passes/passes.hpp"
#include "plan/passes/rewriter.hpp"

namespace fusemat::plan {
namespace {

/// A pending operand can itself be stored densely, and one that is overwritten is copied if it is other people's.
bool is_refused(const Value& call, int k, const Value& operand) {
  const routines::Routine& routine = *call.use.routine;
  const bool is_overwritten = routine.overwrites && k == 0;
  return operand.strides != row_major_strides(operand.shape) && !is_overwritten &&
         !routine.accepts(k, {operand.type, operand.shape, operand.strides});
}

bool refuses_an_operand(const Graph& graph, ValueId id) {
  const Value& value = graph[id];
  for (int k = 0; k < std::ssize(value.operands) && value.op == Op::Routine; ++k) {
    if (is_refused(value, k, graph.operand(value, k))) return true;
  }
  return false;
}

ValueId with_copies(Rewriter& graph, const Value& value) {
  Definition call = value;
  for (int k = 0; k < std::ssize(call.operands); ++k) {
    const Value& operand = graph[call.operands[k]];
    if (!is_refused(value, k, operand)) continue;
    call.operands[k] =
        graph.add({.op = Op::Reshape, .type = operand.type, .shape = operand.shape, .operands = {call.operands[k]}});
  }
  return graph.add(std::move(call));
}

}  // namespace

Graph copy_refused_operands(Graph graph, const jit::Target& /*target*/) {
  return Rewriter::rewrite(std::move(graph), refuses_an_operand, with_copies);
}

}  // namespace fusemat::plan
