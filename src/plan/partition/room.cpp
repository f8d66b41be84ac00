#include "plan/partition/room.hpp"

#include <algorithm>
#include <utility>

#include "plan/edges.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

namespace {

/// Of one member of a batch of small matrices. A sum pays for its terms.
int unrolled_cost(const Graph& graph, const Value& value) {
  const auto each = [&](const Value& own) { return static_cast<int>(own.size() / value.batch); };
  if (value.op == Op::Reduce) return each(graph.operand(value, 0)) * cost_of(Op::Add, value.type);
  if (value.op == Op::Solve && value.result == 0) {
    const Value& matrix = graph.operand(value, 0);
    return static_cast<int>(matrix.shape[1]) * (each(matrix) + 2 * each(value)) * cost_of(Op::Add, value.type);
  }
  const bool is_summed = value.users.size() == 1 && graph[value.users[0]].op == Op::Reduce;
  return is_elementwise(value.op) && !is_summed ? each(value) * cost_of(value.op, value.type) : 0;
}

}  // namespace

Room::Code& Room::code_for(const Value& value, int level) {
  if (value.batch != 0) return code_[{level, -value.batch}];
  return code_[{level, value.op == Op::Reduce ? graph_.operand(value, 0).size() : value.size()}];
}

int Room::first_for(const Value& value, int level) {
  while (weights_[level] >= capacity_ || code_for(value, level).milliseconds >= tuning::longest_compile) ++level;
  return level;
}

void Room::take(const Value& value, int level, const std::vector<ValueId>& earlier) {
  weights_[level] += detail::weight_of(value.op) + (value.output ? 1 : 0) + std::ssize(earlier);

  Code& code = code_for(value, level);
  int accesses = value.output ? 1 : 0;
  const bool is_another_place = value.op == Op::View || is_extension(value.op) || value.op == Op::Gather;
  for (const ValueId operand : value.operands) {
    const bool is_earlier = std::ranges::count(earlier, operand) > 0;
    // A sweep shares its shifts, and has a bound of its own.
    const bool is_passed_on = value.most_stages < 0 && is_index_map(graph_, graph_[operand]);
    if (graph_[operand].op == Op::Const) continue;
    if (is_another_place ? is_earlier || is_passed_on : is_earlier && code.loaded.insert(operand).second) ++accesses;
  }
  if (value.batch != 0) {
    code.milliseconds += tuning::compile_time(Op::Data, accesses, target_) +
                         unrolled_cost(graph_, value) / tuning::unrolled_each_millisecond;
  } else if (value.size() > 1 || value.op == Op::Reduce) {
    code.milliseconds += tuning::compile_time(value.op, accesses, target_);
  }
  if (2 * code.milliseconds >= tuning::longest_compile) nearly_full_.push_back(&code);
}

void Room::end_statement() {
  for (Code* code : std::exchange(nearly_full_, {})) code->milliseconds = tuning::longest_compile;
}

bool Room::take_if_free(std::int64_t weight, int level) {
  const bool is_free = weights_[level] + weight <= capacity_;
  if (is_free) weights_[level] += weight;
  return is_free;
}

}  // namespace fusemat::plan
