// The elements of small matrices, each of which is asked for at a known place in its member of the batch.

#include <stdexcept>

#include "plan/lower/elements.hpp"
#include "plan/lower/elimination.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

Id Elements::fold_in_registers(const Value& value, const Site& site) {
  const Value& source = graph.operand(value, 0);
  const Position row = reshaped(builder, site.at, value.shape, folded_shape(source.shape, value.along.axes));
  const bool contracts = value.along.fold == Fold::Sum && source.op == Op::Multiply && source.users.size() == 1 &&
                         kind_of(value.type) == detail::Kind::Float && !loads(value.operands[0]);
  const auto combine = [&](Id a, Id b) {
    return builder.add({.type = value.type, .op = Op::Add, .fold = value.along.fold, .operands = {a, b}});
  };
  const auto site_of = [&](std::int64_t term) {
    return Site{along_axes(builder, row, {{term}, {}}, source.shape, value.along.axes), site.guard};
  };
  const std::int64_t count = source.size() / value.size();
  Id total = no_id;
  for (std::int64_t first = 0; first < count; first += tuning::small_side) {
    Id run = element(value.operands[0], site_of(first));
    for (std::int64_t term = first + 1; term < std::min(count, first + tuning::small_side); ++term) {
      const Site own = site_of(term);
      run = contracts ? builder.apply(Op::Fma, value.type, {broadcast(source, 0, own), broadcast(source, 1, own), run})
                      : combine(run, element(value.operands[0], own));
    }
    total = total == no_id ? run : combine(total, run);
  }
  return total;
}

Id Elements::solution(ValueId id, const Site& site) {
  const Value& value = graph[id];
  std::vector<Id>& elements = together_[{id, {{site.at[0]}, site.guard}}];
  if (elements.empty()) {
    std::vector<Grid> operands;
    for (const ValueId operand : value.operands) {
      const Dims& shape = graph[operand].shape;
      Grid& grid = operands.emplace_back(shape[1]);
      for (std::int64_t place = 0; place < shape[1] * shape[2]; ++place) {
        const Position at{site.at[0], {{place / shape[2]}, {}}, {{place % shape[2]}, {}}};
        grid[place / shape[2]].push_back(element(operand, {at, site.guard}));
      }
    }
    elements = solve_in_registers(builder, value.use, std::move(operands))[value.result];
  }
  std::int64_t place = 0;
  for (int axis = 1; axis < value.shape.size(); ++axis) {
    if (!site.at[axis].terms.empty())
      throw std::logic_error("fusemat: a register is read at a place that is not known");
    place = place * value.shape[axis] + site.at[axis].offset.literal;
  }
  return elements.at(place);
}

}  // namespace fusemat::plan
