#include "plan/lower/builder.hpp"

#include <algorithm>
#include <numeric>

#include "jit/tiles.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {

Index operator+(const Index& a, const Index& b) {
  std::map<Id, std::int64_t> strides;
  for (const Index* side : {&a, &b}) {
    for (const Index::Term& term : side->terms) strides[term.value] += term.stride.literal;
  }
  Index sum{{a.offset.literal + b.offset.literal}, {}};
  for (const auto& [value, stride] : strides) {
    if (stride != 0) sum.terms.push_back({value, {stride}});
  }
  return sum;
}

Index operator*(const Index& index, std::int64_t factor) {
  if (factor == 0) return {};
  Index product = index;
  product.offset.literal *= factor;
  for (Index::Term& term : product.terms) term.stride.literal *= factor;
  return product;
}

std::int64_t stride_of(const Index& index, Id value) {
  const auto term = std::ranges::find(index.terms, value, &Index::Term::value);
  return term == index.terms.end() ? 0 : term->stride.literal;
}

int Builder::add_axis(const Axis& axis) {
  kernel.axes.push_back(axis);
  return kernel.axis_count() - 1;
}

int Builder::bind(const Binding& binding) {
  const auto [found, is_new] = bound_.try_emplace(binding, static_cast<int>(bindings.size()));
  if (is_new) bindings.push_back(binding);
  return found->second;
}

Id Builder::add(Instruction instruction) { return add(std::move(instruction), Facts{}); }

Id Builder::add(Instruction instruction, const Facts& known) {
  jit::Varies varies = 0;
  instruction.for_each_input([&](Id input) { varies |= kernel[input].varies; });
  const auto all_of = [&](int axis) {
    return kernel.axes[axis].lanes > 1 ? jit::axis_bits(axis) : jit::group_bit(axis);
  };
  switch (instruction.code) {
    case Code::Coord:
    case Code::Row:
    case Code::Delay: varies |= jit::group_bit(instruction.axis); break;
    case Code::Lane: varies |= jit::lane_bit(instruction.axis); break;
    case Code::Reduce: varies &= ~jit::axes_bits(instruction.axis, instruction.axes); break;
    case Code::Attend:
      varies = (varies & ~jit::axis_bits(instruction.axis)) | all_of(kernel.axis_along(Axis::Side::Rows)) |
               all_of(kernel.axis_along(Axis::Side::Values));
      break;
    case Code::Tile:
      varies &= ~instruction.works_along();
      for (const Axis& staging : jit::axes_of(kernel.axes, instruction)) {
        for (const int followed : staging.follows) varies |= followed < 0 ? 0 : all_of(followed);
      }
      break;
    case Code::Total: varies = 0; break;
    case Code::Carry:
      varies |= jit::group_bit(instruction.axis);
      for (int axis = 0; axis < kernel.axis_count(); ++axis) {
        const bool is_walked = axis == kernel.inner_axis() && kernel.axes[instruction.axis].turns == Axis::Turns::Each;
        if (is_walked || kernel.axes[axis].role == Axis::Role::Outer) varies |= all_of(axis);
      }
      break;
    case Code::Members: varies |= all_of(instruction.axis) | all_of(0); break;
    case Code::Member:
    case Code::Recur: varies &= ~jit::axis_bits(instruction.axis); break;
    case Code::State: varies = kernel[instruction.operands[0]].varies; break;
    case Code::Scan: varies |= all_of(instruction.axis); break;
    case Code::Shift: varies |= all_of(instruction.axis) | all_of(kernel.last_outer_axis()); break;
    case Code::Order: varies |= all_of(instruction.axis); [[fallthrough]];
    case Code::Keep:
    case Code::Store:  // a scatter adds once for each element, even if all go to one place
      for (int axis = 0; axis < kernel.axis_count() && kernel[instruction.operands[0]].code != Code::Total; ++axis) {
        if (kernel.axes[axis].role == Axis::Role::Outer) varies |= all_of(axis);
      }
      break;
    default: break;
  }
  instruction.varies = varies;

  const auto [found, is_new] = known_.try_emplace(instruction, kernel.size());
  if (is_new) {
    kernel.instructions.push_back(std::move(instruction));
    facts.push_back(known);
  }
  return found->second;
}

Index Builder::coordinate(int axis) {
  const int lanes = kernel.axes[axis].lanes;
  const std::int64_t beyond = kernel.sweep ? 1024 : 0;
  const std::int64_t last = (kernel.axes[axis].run().literal - 1) / lanes * lanes;
  const int aligned = std::gcd(lanes, std::gcd(kernel.axes[axis].lead_in, kernel.axes[axis].lead_out));
  Index first = index_of(add({.code = Code::Coord, .axis = axis}, {-beyond, last + beyond, aligned}));
  // If a group of lanes is whole rows, the compiler then knows the place of each lane in its row.
  const int period = kernel.axes[axis].period;
  if (period > 0 && lanes % period == 0) {
    first = index_of(add({.code = Code::Div, .nonnegative = true, .index = first, .bound = {period}},
                         {0, last / period, lanes / period})) *
            period;
  }
  return lanes == 1 ? first : first + index_of(add({.code = Code::Lane, .axis = axis}, {0, lanes - 1}));
}

Index Builder::row_start(int axis) {
  const std::int64_t length = kernel.axes[axis].row_length.literal;
  if (length == 0) return {};
  return index_of(add({.code = Code::Row, .axis = axis}, {0, extent(axis) / length - 1})) * length;
}

Id Builder::find(Code code, int axis) const {
  const jit::Varies varies = code == Code::Coord ? jit::group_bit(axis) : jit::lane_bit(axis);
  const auto found = known_.find({.code = code, .axis = axis, .varies = varies});
  return found == known_.end() ? no_id : found->second;
}

jit::Varies Builder::varies(const Index& index) const {
  jit::Varies varies = 0;
  for (const Index::Term& term : index.terms) varies |= kernel[term.value].varies;
  return varies;
}

std::pair<std::int64_t, std::int64_t> Builder::range(const Index& index) const {
  std::pair range{index.offset.literal, index.offset.literal};
  for (const auto& [value, stride] : index.terms) {
    const std::int64_t a = facts[value].low * stride.literal;
    const std::int64_t b = facts[value].high * stride.literal;
    range.first += std::min(a, b);
    range.second += std::max(a, b);
  }
  return range;
}

double Builder::reach(const Index& index) const {
  return reach_of(index, [&](Id id) { return std::max({magnitude(facts[id].low), magnitude(facts[id].high), 1.0}); });
}

std::int64_t Builder::alignment(const Index& index, Id skipped, std::int64_t limit) const {
  std::int64_t divisor = std::gcd(limit, index.offset.literal);
  for (const auto& [value, stride] : index.terms) {
    if (value != skipped) divisor = std::gcd(divisor, stride.literal * facts[value].alignment);
  }
  return divisor;
}

int Builder::pointer_alignment(const Instruction& access) const {
  return std::max(1, bindings[access.parameter].alignment / size_of(access.type));
}

bool Builder::is_nonnegative(const Index& index) const {
  return range(index).first >= 0 && std::ranges::all_of(index.terms, [&](const Index::Term& term) {
           const Instruction& value = kernel[term.value];
           return term.stride.literal > 0 && (is_coordinate(value.code) || value.nonnegative);
         });
}

Id Builder::affine(const Index& index) {
  if (index.terms.size() == 1 && index == index_of(index.terms[0].value)) return index.terms[0].value;
  const auto [low, high] = range(index);
  return add({.code = Code::Affine, .index = index}, {low, high});
}

Index Builder::without_lane(const Index& index, std::int64_t bound) const {
  for (const auto& [value, stride] : index.terms) {
    if (kernel[value].code != Code::Lane || !stride.is(1)) continue;
    const int lanes = kernel.axes[kernel[value].axis].lanes;
    if (bound % lanes == 0 && alignment(index, value, lanes) == lanes) return index - index_of(value);
  }
  return index;
}

std::pair<Index, Index> Builder::separate(const Index& index, std::int64_t divisor) const {
  const std::int64_t spare = (index.offset.literal % divisor + divisor) % divisor;
  std::pair<Index, Index> parts{{{index.offset.literal - spare}, {}}, {{spare}, {}}};
  for (const Index::Term& term : index.terms) {
    const bool divisible = term.stride.literal * facts[term.value].alignment % divisor == 0;
    (divisible ? parts.first : parts.second).terms.push_back(term);
  }
  return parts;
}

Index Builder::quotient(const Index& index, std::int64_t divisor) {
  const auto divide = [&](const Index& dividend) {
    const auto [low, high] = range(dividend);
    return index_of(
        add({.code = Code::Div, .nonnegative = is_nonnegative(dividend), .index = dividend, .bound = {divisor}},
            {low / divisor, high / divisor}));
  };
  const auto [whole, rest] = separate(index, divisor);
  const auto [low, high] = range(rest);
  const bool is_lane = rest.terms.size() == 1 && kernel[rest.terms[0].value].code == Code::Lane;
  if (low < 0 || (high >= divisor && !is_lane)) return divide(without_lane(index, divisor));

  Index result = high < divisor ? Index{} : divide(rest);
  if (std::ranges::any_of(whole.terms, [&](const Index::Term& term) { return term.stride.literal % divisor != 0; })) {
    return result + divide(whole);  // which is exact
  }
  for (const auto& [value, stride] : whole.terms) result = result + index_of(value) * (stride.literal / divisor);
  return result + whole.offset.literal / divisor;
}

Id Builder::remainder(const Index& index, std::int64_t divisor) {
  const Index rest = separate(index, divisor).second;
  const auto [low, high] = range(rest);
  if (low >= 0 && high < divisor) return affine(rest);
  const Index& dividend = low >= 0 ? rest : index;
  return add({.code = Code::Mod, .nonnegative = is_nonnegative(dividend), .index = dividend, .bound = {divisor}},
             {1 - divisor, divisor - 1});
}

Index Builder::extended(Op op, const Index& index, std::int64_t extent) {
  const auto [low, high] = range(index);
  if (low >= 0 && high < extent) return index;
  // A group of lanes that wraps as one stays contiguous.
  const Index first = op == Op::Wrap ? without_lane(index, extent) : index;
  const std::int64_t lanes = range(index - first).second + 1;
  const Id folded =
      add({.code = Code::Extend, .op = op, .index = first, .bound = {extent}}, {0, extent - lanes, lanes});
  return index_of(folded) + (index - first);
}

Id Builder::in_range(const Index& index, std::int64_t bound) {
  const bool seldom = kernel.sweep && bound < tuning::long_axis;
  return add({.code = Code::InRange,
              .type = DType::Bool,
              .seldom = seldom,
              .index = without_lane(index, bound),
              .bound = {bound}});
}

Id Builder::within(Id guard, const Index& index, std::int64_t bound) {
  const auto [low, high] = range(index);
  return low >= 0 && high < bound ? guard : both(guard, in_range(index, bound));
}

Id Builder::both(Id a, Id b) {
  if (a == no_id || a == b) return b;
  return b == no_id ? a : apply(Op::LogicalAnd, DType::Bool, {a, b});
}

Id Builder::apply(Op op, DType type, std::vector<Id> operands, bool fast) {
  if (op == Op::Cast) {
    const Instruction& source = kernel[operands[0]];
    if (source.type == type && !yields_index(source.code)) return operands[0];
    // An index widened to int64 converts to the same thing as the index itself, which may have only 32 bits.
    if (source.op == Op::Cast && source.type == DType::Int64 && yields_index(kernel[source.operands[0]].code)) {
      operands = source.operands;
    }
  }
  if (fast && (op == Op::Add || op == Op::Subtract) && kind_of(type) == detail::Kind::Float) {
    if (const Id fused = contract(op, type, operands); fused != no_id) return fused;
  }
  return add({.type = type, .op = op, .fast = fast, .operands = std::move(operands)});
}

/// Under FastMath a product and the sum that uses it round once.
Id Builder::contract(Op op, DType type, const std::vector<Id>& operands) {
  for (const int side : {0, 1}) {
    const Instruction product = kernel[operands[side]];
    if ((product.op != Op::Multiply && product.op != Op::Square) || !product.fast) continue;
    std::vector<Id> terms{product.operands.front(), product.operands.back(), operands[1 - side]};
    if (op == Op::Subtract) {
      Id& negated = terms[side == 0 ? 2 : 0];
      negated = apply(Op::Negate, type, {negated});
    }
    return apply(Op::Fma, type, std::move(terms), true);
  }
  return no_id;
}

std::vector<bool> live_instructions(const jit::Kernel& kernel) {
  std::vector<bool> live(kernel.size());
  for (Id id = kernel.size() - 1; id >= 0; --id) {
    live[id] = live[id] || kernel[id].code == Code::Store;
    if (live[id]) kernel[id].for_each_input([&](Id input) { live[input] = true; });
  }
  return live;
}

namespace {

/// The place along `axis` of `old`, given that along the new axis which it may share with its neighbours.
Index place_of(Builder& built, const Index& shared, const Builder& old, int axis, const std::vector<int>& new_axis) {
  std::int64_t stride = 1;
  for (int later = axis + 1; later < std::ssize(new_axis) && new_axis[later] == new_axis[axis]; ++later)
    stride *= old.extent(later);
  Index through = stride == 1 ? shared : built.quotient(shared, stride);
  if (axis == 0 || new_axis[axis - 1] != new_axis[axis]) return through;
  return through - built.quotient(shared, stride * old.extent(axis)) * old.extent(axis);
}

}  // namespace

Builder rebuild(const Builder& old, const std::vector<Axis>& axes) {
  std::vector<int> same_axes(axes.size());
  std::iota(same_axes.begin(), same_axes.end(), 0);
  return rebuild(old, axes, same_axes);
}

Builder rebuild(const Builder& old, const std::vector<Axis>& axes, const std::vector<int>& new_axis) {
  Builder built = old.without_instructions(axes);
  std::vector<Index> forms(old.kernel.size());
  const std::vector<bool> live = live_instructions(old.kernel);
  for (Id id = 0; id < old.kernel.size(); ++id) {
    if (!live[id]) continue;
    const int own = old.kernel[id].axis;
    const int axis = own < 0 ? -1 : new_axis[own];
    if (old.kernel[id].code != Code::Coord) {
      forms[id] = built.add_again(old, id, forms, axis);
    } else if (axis >= 0) {
      const Index row = old.kernel.axes[own].row_length.is(0) ? built.row_start(axis) : Index{};
      forms[id] = place_of(built, row + built.coordinate(axis), old, own, new_axis);
    }
  }
  return built;
}

Builder Builder::without_instructions(const std::vector<Axis>& axes) const {
  Builder empty;
  empty.kernel = kernel;
  empty.kernel.instructions.clear();
  empty.kernel.axes = axes;
  for (const Binding& binding : bindings) empty.bind(binding);
  return empty;
}

Index Builder::add_again(const Builder& old, Id id, const std::vector<Index>& forms, std::optional<int> axis) {
  Instruction instruction = old.kernel[id];
  Index index{instruction.index.offset, {}};
  for (const auto& [value, stride] : instruction.index.terms) index = index + forms[value] * stride.literal;
  instruction.index = index;
  for (Id& operand : instruction.operands) operand = affine(forms[operand]);
  if (instruction.guard != no_id) instruction.guard = affine(forms[instruction.guard]);
  instruction.axis = axis.value_or(instruction.axis);

  const std::int64_t bound = instruction.bound.literal;
  switch (instruction.code) {
    case Code::Affine: return index;
    case Code::Div: return quotient(index, bound);
    case Code::Mod: return index_of(remainder(index, bound));
    case Code::Extend: return extended(instruction.op, index, bound);
    case Code::InRange: return index_of(in_range(index, bound));
    case Code::InShare: instruction.index = without_lane(index, bound); [[fallthrough]];
    default: return index_of(add(std::move(instruction), old.facts[id]));
  }
}

}  // namespace fusemat::plan
