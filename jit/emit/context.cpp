#include "jit/emit/context.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "jit/emit/chunks.hpp"

namespace fusemat::jit {
namespace {

/// Identities such as `a == a` make any integer a constant, but none applies to a floating-point input.
bool is_foreseeable(const Instruction& instruction, const std::vector<bool>& earlier) {
  if (!is_inexact(instruction.type)) return true;
  if (instruction.operands.empty() || is_draw(instruction.op) || instruction.code == Code::Tile) return false;
  const std::vector<Id>& operands = instruction.operands;
  if (instruction.code == Code::Carry) return earlier[operands[0]];
  if (instruction.code == Code::State) return earlier[operands[1]];
  if (instruction.op == Op::Where) return earlier[operands[1]] || earlier[operands[2]];
  const auto is_known = [&](Id operand) { return earlier[operand]; };
  if (kind_of(instruction.type) != detail::Kind::Complex) return std::ranges::all_of(operands, is_known);
  return instruction.op == Op::Cast || std::ranges::any_of(operands, is_known);  // one part may be known alone
}

/// In a loop that is unrolled, a carry is its next value.
std::vector<bool> find_foreseeable(const Kernel& kernel) {
  std::vector<bool> found(kernel.size());
  for (std::vector<bool> before; before != found;) {
    before = found;
    for (Id id = 0; id < kernel.size(); ++id) {
      found[id] = found[id] || is_foreseeable(kernel[id], found);
      const std::vector<Id>& pairs = kernel[id].operands;
      for (std::size_t k = 0; k < pairs.size() && kernel[id].code == Code::Recur; k += 2)
        found[pairs[k]] = found[pairs[k]] || found[pairs[k + 1]];
    }
  }
  return found;
}

}  // namespace

Context::Context(const Kernel& kernel, Names& names, Text& text)
    : kernel(kernel),
      names(names),
      text(text),
      geometry(kernel, names, text),
      definitions(kernel.size()),
      inputs(kernel.size()),
      users(kernel.size()),
      places(find_places(kernel)),
      foreseeable(find_foreseeable(kernel)),
      accumulators(kernel.size()) {
  std::vector<int> uses(kernel.size());
  for (Id id = 0; id < kernel.size(); ++id) {
    const Instruction& instruction = kernel[id];
    instruction.for_each_input([&](Id input) {
      inputs[id].push_back(input);
      ++uses[input];
    });
    if (instruction.code == Code::Coord) definitions[id] = {geometry.coordinate(instruction.axis)};
    if (instruction.code == Code::Lane) definitions[id] = {Geometry::variable(Loop{instruction.axis, true})};
    if (instruction.code == Code::Row) definitions[id] = {Geometry::variable(instruction.axis, "row")};
    if (instruction.code == Code::Start || instruction.code == Code::Scalar) {
      definitions[id] = {variable_named(names.parameter(instruction.parameter))};
    }
  }

  // A sum takes the factors of a product that nothing else uses, and accumulates them with one rounding.
  std::vector<bool> absorbed(kernel.size());
  for (Id id = 0; id < kernel.size(); ++id) {
    const Instruction& sum = kernel[id];
    if (sum.code == Code::Attend && kernel.dialect == Dialect::Cuda) {  // and attention takes a last scale
      const Instruction& score = kernel[sum.operands[0]];
      for (int k = 0; k < 2 && score.op == Op::Multiply && uses[sum.operands[0]] == 1; ++k) {
        if (kernel[score.operands[k]].code != Code::Scalar) continue;
        absorbed[sum.operands[0]] = true;
        inputs[id] = {score.operands[1 - k], sum.operands[1], score.operands[k]};
      }
    }
    if (sum.code != Code::Reduce || sum.fold != Fold::Sum || kind_of(sum.type) != detail::Kind::Float) continue;
    const Instruction& term = kernel[sum.operands[0]];
    if (kernel.axes[sum.axis].on_matrix_units) {  // which widen the factors too
      absorbed[sum.operands[0]] = true;
      inputs[id] = {kernel[term.operands[0]].operands[0], kernel[term.operands[1]].operands[0]};
    } else if (is_among(term.op, Op::Multiply, Op::Square) && uses[sum.operands[0]] == 1 && sum.operands.size() == 1) {
      absorbed[sum.operands[0]] = true;
      inputs[id][0] = term.operands.back();
      inputs[id].insert(inputs[id].begin(), term.operands.front());
    }
  }
  for (Id id = 0; id < kernel.size(); ++id) {
    if (absorbed[id]) continue;
    for (const Id input : inputs[id]) users[input].push_back(id);
  }
}

const Expression& Context::operator[](Id id) const {
  const std::optional<Definition>& definition = definitions[id];
  if (!definition) throw std::logic_error("fusemat: a kernel uses a value before it is defined");
  return definition->element;
}

const Expression& Context::accumulator(Id id) const {
  const std::optional<Expression>& total = accumulators[id];
  if (!total) throw std::logic_error("fusemat: a kernel folds into a value before it is declared");
  return *total;
}

std::string_view Context::type_of(Id id) const {
  return yields_index(kernel[id].code) ? names.index_type() : row(kernel[id].type).source;
}

// A sweep computes with it all along its margins, and a division by 0 is slow.
Expression Context::filler(Id id) const {
  const bool may_divide = kernel.sweep && is_among(kernel[id].type, DType::Float32, DType::Float64);
  return {fmt::format("{}({})", type_of(id), may_divide ? "1" : "")};
}

Expression Context::index(const Index& index) const {
  std::optional<Expression> sum;
  const auto add = [&](const Expression& term, bool negated) {
    if (!sum) {
      sum = negated ? prefix('-', term) : term;
    } else {
      sum = negated ? infix(*sum, "-", term) : spliced("{} + {}", *sum, term.at(Expression::Sum)).with(Expression::Sum);
    }
  };
  for (const auto& [value, stride] : index.terms) {
    const bool is_unit = stride.is(1) || stride.is(-1);
    add(is_unit ? (*this)[value] : infix((*this)[value], "*", names.number(stride)), stride.is(-1));
  }
  if (!index.offset.is(0)) add(index.offset.is(-1) ? literal(1) : names.number(index.offset), index.offset.is(-1));
  return sum.value_or(literal(0));
}

Expression Context::with_bound(std::string_view function, const Instruction& instruction) const {
  return function_call(fmt::format("fm::{}<{}>", function, names.index_type()),
                       std::array{index(instruction.index), names.number(instruction.bound)});
}

Expression Context::in_memory(Id id, const Expression& element) const {
  const bool needs_help =
      !geometry.on_gpu() && kernel[id].type == DType::Bool && element.kind == Expression::Kind::Element;
  return needs_help ? function_call("fm::is_set", {&element, 1}) : element;
}

void Context::define_array(Id id, const std::string& name, const Loops& loops) {
  Definition definition{in_memory(id, geometry.element(name, loops))};
  if (!loops.empty() && loops.back().over_lanes) {
    definition.pack = geometry.element(name, {loops.begin(), loops.end() - 1});
    definition.pack_axis = loops.back().axis;
  }
  definition.array = name;
  definition.loops = loops;
  definitions[id] = definition;
}

Expression Context::lane_of(Id id, int axis, std::int64_t lane) const {
  const Definition& held = definitions[id].value();
  Expression element = variable_named(held.array);
  for (const Loop loop : held.loops)
    element = element_of(element, loop.axis == axis ? literal(lane) : Geometry::variable(loop));
  return element;
}

Expression Context::pack_of(Id id, int axis) {
  if (const std::optional<Definition>& known = definitions[id]; known && known->pack_axis == axis) return known->pack;
  const Loops lanes{{axis, true}};
  const std::string name = names.fresh("lanes");
  geometry.declare(type_of(id), name, lanes);
  geometry.open(lanes, true);
  text.line("{} = {};", geometry.element(name, lanes), (*this)[id]);
  text.close();
  return variable_named(name);
}

}  // namespace fusemat::jit
