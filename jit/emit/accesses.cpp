#include "jit/emit/accesses.hpp"

#include <fmt/format.h>

#include "jit/emit/packing.hpp"
#include "jit/emit/statements.hpp"

namespace fusemat::jit {
namespace {

/// What a GPU's caches write in one piece.
constexpr int sector_bytes = 32;

/// Of the shared memory in which `fm::store_by_warp` lays out the packs of a block.
int bytes_by_warp(const Kernel& kernel, const Instruction& store) {
  const int pitch = (kernel.axes[store.axis].lanes / store.width | 1) * store.width;
  return kernel.block_threads() * pitch * size_of(store.type);
}

/// The axes whose ends it must not pass.
Varies masked_by(const Instruction& instruction) {
  return instruction.overhangs ? instruction.varies & ~lane_bit(instruction.axis) : instruction.varies;
}

/// The test in `guard` that `row` lies in the array, if there is one.
const Instruction* range_test(const Kernel& kernel, Id guard, Id row) {
  const Instruction& test = kernel[guard];
  if (test.code == Code::InRange) return test.index.terms == std::vector<Index::Term>{{row, {1}}} ? &test : nullptr;
  if (test.op != Op::LogicalAnd) return nullptr;
  const Instruction* first = range_test(kernel, test.operands[0], row);
  return first != nullptr ? first : range_test(kernel, test.operands[1], row);
}

}  // namespace

bool Accesses::goes_by_lane(const Instruction& access) const {
  if (!access.is_access() || access.axis < 0 || !kernel_.vectorises(access) || kernel_.is_in_lines(access))
    return false;
  if (kernel_.sweep) return true;
  if (access.code == Code::Store)
    return access.guard == no_id && access.fold == Fold::Replace && c_.geometry.in_range(masked_by(access)).always();
  return !lanes_left(access) || kernel_.axes[access.axis].trimmed || kernel_.has_guard_for_each_lane(access);
}

bool Accesses::takes_whole_pack(const Instruction& instruction) const {
  return (instruction.code == Code::Shift && instruction.axis == kernel_.vector_axis) ||
         (instruction.is_access() && instruction.axis >= 0 && !goes_by_lane(instruction));
}

Condition Accesses::is_active(const Instruction& instruction) const {
  Varies varies = masked_by(instruction);
  if (takes_whole_pack(instruction) && lanes_left(instruction)) varies &= ~axis_bits(instruction.axis);
  if (takes_whole_pack(instruction)) varies &= ~lane_bit(instruction.axis);
  Condition condition = c_.geometry.in_range(varies);
  if (instruction.guard != no_id) condition.require(c_[instruction.guard]);
  return condition;
}

Expression Accesses::load(Id id) const {
  const Instruction& load = kernel_[id];
  if (kernel_.is_in_lines(load)) return move_line("load", load, {});
  const Condition active = is_active(load);
  if (!takes_whole_pack(load)) return load_element(id, active);
  const std::string sizes = fmt::format("<{}, {}>", kernel_.axes[load.axis].lanes, load.width);
  std::vector arguments{address(load)};
  if (const std::optional<Expression> left = lanes_left(load)) {
    arguments.push_back(active.choosing(*left, literal(0)));
    return function_call("fm::load_some" + sizes, arguments);
  }
  if (!active.always()) arguments.push_back(active.expression());
  if (active.always() || !kernel_.sweep) return function_call("fm::load" + sizes, arguments);
  arguments.push_back(c_.filler(id));
  return function_call("fm::load_or" + sizes, arguments);
}

void Accesses::prefetch(const Instruction& load) {
  if (kernel_.ticket_board() >= 0) return prefetch_chunk(load);
  if (!takes_whole_pack(load) || load.guard == no_id) return;
  for (const auto& [row, stride] : load.index.terms) {
    const int turns = kernel_[row].code == Code::Coord ? kernel_.axes[kernel_[row].axis].prefetched : 0;
    const Instruction* test = turns == 0 ? nullptr : range_test(kernel_, load.guard, row);
    if (test == nullptr) continue;
    Condition exists = is_active(load);
    exists.require(infix(infix(c_.index(test->index), "+", literal(turns)), "<", c_.names.number(test->bound)));
    const Expression ahead = infix(address(load), "+", infix(literal(turns), "*", c_.names.number(stride)));
    c_.text.line("{}", exists.guarding(spliced("fm::prefetch({});", ahead)));
  }
}

void Accesses::prefetch_chunk(const Instruction& load) {
  const int inner = kernel_.inner_axis();
  const Axis& axis = kernel_.axes[inner];
  const bool goes_lane_by_lane = load.axis < 0 && (load.varies & lane_bit(inner)) != 0;
  if (goes_lane_by_lane && axis.lanes > 8) return;  // so many loads would spill, once they cannot be reordered
  const auto is_along_row = [&](Id id) { return kernel_[id].code == Code::Coord && kernel_[id].axis == inner; };
  for (const auto& [place, stride] : load.index.terms) {
    const Instruction& row = kernel_[place];
    const bool is_row = row.code == Code::Div && row.bound.is(axis.period) && row.index.terms.size() == 1 &&
                        is_along_row(row.index.terms[0].value);
    if (!is_row && !is_along_row(place)) continue;
    Condition wanted;
    if (goes_lane_by_lane) wanted.require(infix(Geometry::variable(Loop{inner, true}), "==", literal(0)));
    wanted.require(infix(c_.geometry.coordinate(inner), "<",
                         infix(c_.names.number(axis.extent), "-", literal(axis.prefetched + axis.lanes))));
    if (load.guard != no_id) wanted.require(c_[load.guard]);
    const Expression steps = literal(axis.prefetched / (is_row ? axis.period : 1));
    const Expression ahead = infix(address(load), "+", infix(steps, "*", c_.names.number(stride)));
    c_.text.line("{}", wanted.guarding(spliced("fm::prefetch({});", ahead)));
  }
}

bool Accesses::goes_by_warp(const Instruction& store) const {
  if (kernel_.ticket_board() < 0 || store.axis != kernel_.inner_axis() || store.guard != no_id) return false;
  if (std::ranges::any_of(kernel_.instructions, packs)) return false;  // whose warps use that memory without barriers
  const auto keeps_packs_together = [&](const Index::Term& term) {
    const Instruction& place = kernel_[term.value];
    return (place.varies & axis_bits(store.axis)) == 0 || (place.code == Code::Coord && term.stride.is(1));
  };
  return kernel_.axes[store.axis].lanes * size_of(store.type) > sector_bytes &&
         bytes_by_warp(kernel_, store) <= exchanged_bytes &&
         std::ranges::all_of(store.index.terms, keeps_packs_together);
}

void Accesses::store_by_warp(const Instruction& store) {
  const Axis& axis = kernel_.axes[store.axis];
  c_.scratch_bytes = std::max(c_.scratch_bytes, bytes_by_warp(kernel_, store));
  const Expression left = infix(c_.names.number(axis.extent), "-", c_.geometry.coordinate(store.axis));
  c_.text.line("fm::store_by_warp<{}>({}, {}, {}, shared);", store.width, address(store),
               c_.pack_of(store.operands[0], store.axis), left);
}

Expression Accesses::move_line(std::string_view verb, const Instruction& access,
                               std::vector<Expression> arguments) const {
  const int lanes = kernel_.axes[access.axis].lanes;
  const std::optional<Expression> left = lanes_left(access);
  arguments.insert(arguments.end(),
                   {variable_named(c_.names.parameter(access.parameter)),
                    spliced("{}({})", c_.names.index_type(), c_.index(access.index)), is_active(access).expression(),
                    left ? spliced("fm::minimum<{}>({}, {})", c_.names.index_type(), *left, lanes) : literal(lanes)});
  if (!c_.geometry.on_gpu())
    return function_call(fmt::format("fm::{}_line<{}, {}>", verb, lanes, access.width), arguments);
  int room = 0;  // the same for all, since warps do not wait for each other
  for (const Instruction& own : kernel_.instructions) {
    if (own.is_access() && kernel_.is_in_lines(own))
      room = std::max(room, room_for_line(kernel_.axes[own.axis].lanes, own.type));
  }
  c_.scratch_bytes = std::max(c_.scratch_bytes, kernel_.block_threads() * room);
  arguments.push_back({"shared"});
  return function_call(fmt::format("fm::{}_line<{}, {}, {}>", verb, lanes, access.width, room), arguments);
}

bool Accesses::is_transposed(const Instruction& access) const {
  return access.is_access() && kernel_.is_in_lines(access) && !c_.geometry.on_gpu() &&
         c_.geometry.loops(access.varies).size() == 2;
}

void Accesses::transpose_loaded(Id load) {
  const Loops by_turns = c_.geometry.loops(kernel_[load].varies);
  const std::string name = c_.names.fresh("turns");
  c_.geometry.declare(c_.type_of(load), name, by_turns);
  c_.text.line("fm::transpose({}, {});", name, c_.names.value(load));
  c_.define_array(load, name, by_turns);
}

void Accesses::transpose_to_store(Id store) {
  const Id value = kernel_[store].operands[0];
  const Loops by_turns = c_.geometry.loops(kernel_[store].varies);
  const std::string turns = c_.names.fresh("turns");
  c_.geometry.declare(c_.type_of(value), turns, by_turns);
  c_.geometry.open(by_turns, true);
  c_.text.line("{} = {};", c_.geometry.element(turns, by_turns), c_[value]);
  c_.text.close(by_turns.size());
  const std::string lines = c_.names.fresh("lines");
  c_.geometry.declare(c_.type_of(value), lines, {by_turns[1], by_turns[0]});
  c_.text.line("fm::transpose({}, {});", lines, turns);
  c_.define_array(value, lines, {by_turns[1], by_turns[0]});
}

void Accesses::store(const Instruction& store) {
  if (packs(store)) return store_flagged(c_, store);
  if (goes_by_warp(store)) return store_by_warp(store);
  if (kernel_.is_in_lines(store))
    return c_.text.line("{};", move_line("store", store, {c_.pack_of(store.operands[0], store.axis)}));
  Condition active = is_active(store);
  c_.geometry.require_owner(active, store.varies);
  const Id value = store.operands[0];
  Expression statement;
  if (kernel_.tally.slots > 0) {
    statement =
        spliced("shared.fold({}, {}, {});", c_.names.parameter(store.parameter), c_.index(store.index), c_[value]);
  } else if (store.fold == Fold::Greatest) {
    statement = spliced("fm::keep_greatest<{}>({}, {});", kept_greatest, address(store), c_[value]);
  } else if (store.fold == Fold::CompensatedSum) {
    statement = spliced("fm::add_compensated_into({}, {});", address(store), c_[value]);
  } else if (store.fold != Fold::Replace) {
    statement = spliced("fm::fold_into<{}>({}, {});", fold_type(store.fold), address(store), c_[value]);
  } else if (store.scatters && store.guard != no_id && !c_.geometry.on_gpu() && !active.always()) {
    return c_.text.line("fm::store_if({}, {}, {}, {});", active.expression(), c_.names.parameter(store.parameter),
                        c_.index(store.index), c_[value]);
  } else if (goes_by_lane(store)) {
    statement = spliced("({})[{}] = {};", address(store), Geometry::variable(Loop{store.axis, true}), c_[value]);
  } else if (store.axis < 0) {
    statement = spliced("{}[{}] = {};", c_.names.parameter(store.parameter), c_.index(store.index), c_[value]);
  } else {
    const std::optional<Expression> left = lanes_left(store);
    statement = spliced("fm::store{}<{}>({}, {}{});", left ? "_some" : "", store.width, address(store),
                        c_.pack_of(value, store.axis), left ? spliced(", {}", *left) : Expression{});
  }
  c_.text.line("{}", active.guarding(statement));
}

std::optional<Expression> Accesses::lanes_left(const Instruction& instruction) const {
  return instruction.overhangs ? std::nullopt : c_.geometry.lanes_left(instruction.axis);
}

Expression Accesses::address(const Instruction& access) const {
  return infix(variable_named(c_.names.parameter(access.parameter)), "+", c_.index(access.index));
}

Expression Accesses::load_element(Id id, const Condition& active) const {
  const Instruction& load = kernel_[id];
  const auto masked = [&](const Expression& element) {
    return active.choosing(c_.in_memory(id, element), c_.filler(id));
  };
  if (load.axis < 0)
    return masked(element_of(variable_named(c_.names.parameter(load.parameter)), c_.index(load.index)));

  const Expression first = address(load);
  const Expression lane = Geometry::variable(Loop{load.axis, true});
  if (kernel_.has_guard_for_each_lane(load) || active.always()) return masked(element_of(first, lane));
  const Expression lanes =
      spliced("fm::or_zeros<{}>({}, {})", kernel_.axes[load.axis].lanes, first, active.expression());
  return c_.in_memory(id, element_of(lanes, lane));
}

}  // namespace fusemat::jit
