#include "graph/routine_nodes.hpp"

#include "graph/record.hpp"

namespace fusemat::detail {

std::vector<Ref> record_routine(const routines::Routine& routine, std::span<Ref> operands,
                                std::span<const ResultForm> results, Mode mode, routines::Options options) {
  auto call = make_node(Op::Routine, results[0].type, results[0].shape, mode);
  call->attribute = RoutineNode{{&routine, options}};
  for (Ref& operand : operands) add_operand(*call, std::move(operand));
  std::vector<Ref> nodes;
  nodes.push_back(record(std::move(call)));

  for (int number = 1; number < std::ssize(results); ++number)
    nodes.push_back(record_later_result(Op::Result, nodes[0], number, results[number]));
  return nodes;
}

Ref record_later_result(Op op, Ref first, int number, const ResultForm& form) {
  auto node = make_node(op, form.type, form.shape, as_node(first).mode);
  node->attribute = ResultNumber{number};
  add_operand(*node, std::move(first));
  Ref result = record(std::move(node));
  const std::lock_guard lock(graph_mutex);
  if (Node** link = link_to(as_node(result))) *link = &as_node(result);
  return result;
}

}  // namespace fusemat::detail
