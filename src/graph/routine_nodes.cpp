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

  for (int number = 1; number < std::ssize(results); ++number) {
    auto result = make_node(Op::Result, results[number].type, results[number].shape, mode);
    result->attribute = ResultNumber{number};
    add_operand(*result, Ref(nodes[0]));
    nodes.push_back(record(std::move(result)));
    const std::lock_guard lock(graph_mutex);
    if (Node** link = link_to(as_node(nodes.back()))) *link = &as_node(nodes.back());
  }
  return nodes;
}

}  // namespace fusemat::detail
