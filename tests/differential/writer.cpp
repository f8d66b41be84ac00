#include "writer.hpp"

#include <numeric>

namespace differential {
namespace {

namespace fd = fusemat::detail;

bool keeps_numbers_small(const Statement& statement) {
  switch (statement.action) {
    case Action::Input:
    case Action::Constant:
    case Action::Memory: return statement.fill == Fill::Small;
    case Action::Draw:
    case Action::Iota: return false;
    case Action::Map:
      return !is_among(row(statement.op).rule, fd::TypeRule::Floating, fd::TypeRule::Analytic) &&
             !is_among(statement.op, Op::Divide, Op::Remainder, Op::FloorDivide, Op::Mod, Op::Pow, Op::Fmin, Op::Fmax);
    default: return true;
  }
}

Dims broadcast_shape(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  Dims shape = a;
  for (int axis = 0; axis < b.size(); ++axis) {
    if (b[axis] != 1) shape[axis + a.size() - b.size()] = b[axis];
  }
  return shape;
}

bool broadcasts_to(const Dims& from, const Dims& to) {
  return from.size() <= to.size() && broadcast_shape(to, from) == to;
}

fd::Signature signature_on(Op op, DType type) {
  if (op == Op::Call) return {DType::Float32, DType::Float32};
  const std::array<fd::OperandType, 2> operands{{{type}, {type}}};
  return fd::signature(op, operands);
}

}  // namespace

Part whole_of(const Dims& shape) {
  Part part{shape, {}};
  for (int axis = 0; axis < shape.size(); ++axis) part.picks.push_back({axis});
  return part;
}

Id Writer::add(Statement statement) {
  Facts facts{keeps_numbers_small(statement), statement.action == Action::Span};
  for (const Id operand : statement.operands) {
    facts.small = facts.small && facts_[operand].small;
    facts.borrows = facts.borrows || facts_[operand].borrows;
  }
  facts.small = facts.small || statement.type == DType::Bool;
  statement.mode.fused = unfused_percent == 0 || !dice.percent(unfused_percent);
  facts_.push_back(facts);
  program.statements.push_back(std::move(statement));
  return program.size() - 1;
}

Id Writer::hold(Id id, Hold how) {
  if (how == Hold::Formula) return id;
  if (id != program.size() - 1 || program[id].hold != Hold::Formula)
    id = add({Action::Copy, type(id), shape(id), {id}});
  program.statements[id].hold = how;
  facts_[id].borrows = false;
  return id;
}

Id Writer::input(DType type, const Dims& shape) {
  return add({.action = Action::Input,
              .type = type,
              .shape = shape,
              .fill = dice.one_of({Fill::Small, Fill::Small, Fill::Small, Fill::Spread, Fill::Spread, Fill::Special}),
              .offset = dice.percent(8) ? dice.one_of({1, 2, 3, 4}) : 0,
              .seed = dice.next(),
              .hold = Hold::Array});
}

Id Writer::constant(DType type, const Dims& shape) {
  return add({.action = Action::Constant,
              .type = type,
              .shape = shape,
              .fill = dice.one_of({Fill::Small, Fill::Small, Fill::Small, Fill::Small, Fill::Spread, Fill::Special}),
              .seed = dice.next()});
}

Id Writer::number(DType type, std::int64_t value) {
  return add({.action = Action::Constant, .type = type, .extent = value});
}

Id Writer::draw(const Dims& shape) {
  const Op op = dice.one_of({Op::RandomBits, Op::Uniform, Op::Normal});
  const DType type = op == Op::RandomBits ? dice.one_of({DType::UInt32, DType::UInt64})
                                          : dice.one_of({DType::Float32, DType::Float64});
  return add({.action = Action::Draw, .type = type, .shape = shape, .op = op, .seed = dice.next()});
}

Id Writer::cast(Id id, DType to) {
  const bool inner = dice.percent(70);
  if (type(id) == to) return id;
  return add(
      {.action = Action::Map, .type = to, .shape = shape(id), .operands = {id}, .op = Op::Cast, .mode{.inner = inner}});
}

Id Writer::map(Op op, std::vector<Id> operands) {
  const std::size_t first = op == Op::Where ? 1 : 0;
  const DType given = type(operands[first]);
  const fd::Signature types = op == Op::Where ? fd::Signature{given, given} : signature_on(op, given);
  Dims result;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    operands[k] = cast(operands[k], k < first ? DType::Bool : types.compute);
    result = broadcast_shape(result, shape(operands[k]));
  }
  return add({Action::Map, types.result, result, operands, op});
}

Id Writer::view(Id id, const Part& part) {
  return add({.action = Action::View,
              .type = type(id),
              .shape = part.shape,
              .operands = {id},
              .picks = part.picks,
              .seed = part.seed});
}

Id Writer::reshape(Id id, const Dims& shape) { return add({Action::Reshape, type(id), shape, {id}}); }

Id Writer::paste(Action action, Id base, Id patch, const Part& box) {
  patch = cast(patch, type(base));
  return add({.action = action,
              .type = type(base),
              .shape = shape(base),
              .operands = {base, patch},
              .picks = box.picks,
              .seed = action == Action::Write ? box.seed : 0});
}

Id Writer::reduce(Fold fold, Id id, AxisSet axes, bool keeps_rank) {
  id = foldable(id, fold);
  Dims result;
  for (int axis = 0; axis < rank(id); ++axis) {
    if (!fd::contains(axes, axis) || keeps_rank) result.push_back(fd::contains(axes, axis) ? 1 : shape(id)[axis]);
  }
  const bool finds = fold == Fold::ArgMin || fold == Fold::ArgMax;
  return add({.action = Action::Reduce,
              .type = finds ? DType::Int64 : type(id),
              .shape = result,
              .operands = {id},
              .fold = fold,
              .axes = axes});
}

DType Writer::any_type() {
  const auto any = dice.one_of(fd::dtype_table).type;
  return dice.one_of({any, any, any, DType::Float32, DType::Float32, DType::Int32});
}

Op Writer::any_op(DType type) {
  std::vector<Op> ops;
  for (const fd::OpRow& entry : fd::op_table) {
    if (entry.rule != fd::TypeRule::None || is_among(entry.op, Op::Call, Op::Cast, Op::Where)) ops.push_back(entry.op);
  }
  for (;;) {
    const Op op = dice.one_of(ops);
    if (op != Op::Cast && signature_on(op, type).misuse == fd::Misuse::None) return op;
  }
}

Op Writer::mixing_op(DType type) {
  const Op op = dice.one_of({Op::Add, Op::Add, Op::Subtract, Op::Subtract, Op::Multiply});
  return type == DType::Bool ? Op::BitXor : op;
}

AxisSet Writer::any_axes(int rank) {
  if (rank == 0) return 0;
  const AxisSet all = (1U << rank) - 1;
  return dice.one_of({1U << (rank - 1), 1U << dice.below(rank), 1U << dice.below(rank), all, 1 + dice.below(all)});
}

Pick Writer::place(int axis, std::int64_t whole, std::int64_t count, std::int64_t step) {
  const std::int64_t reach = (count - 1) * std::abs(step);
  const std::int64_t room = whole - 1 - reach;
  return {axis, dice.one_of<std::int64_t>({0, room, dice.between(0, room)}) + (step < 0 ? reach : 0), step};
}

Part Writer::any_part(const Dims& shape, bool reorder) {
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (reorder) dice.shuffle(order);
  Part part{{}, Picks::filled(shape.size(), {}), dice.next()};
  for (const int axis : order) {
    const std::int64_t whole = shape[axis];
    const bool stays_whole = dice.percent(reorder ? 70 : 35);
    const std::int64_t step = dice.one_of({1, 1, 1, 1, 1, 1, -1, -1, 2, -2, 3});
    const std::int64_t most = (whole - 1) / std::abs(step) + 1;
    const std::int64_t count =
        dice.one_of<std::int64_t>({most, most - 1, most - 2, most - 4, most / 2, 1 + dice.below(most), 0});
    if (stays_whole) {
      part.picks[axis] = {part.shape.size()};
      part.shape.push_back(whole);
    } else if (count < 1) {
      part.picks[axis] = place(-1, whole, 1, 1);
    } else {
      part.picks[axis] = place(part.shape.size(), whole, count, step);
      part.shape.push_back(count);
    }
  }
  return part;
}

Part Writer::fit(const Dims& whole, const Dims& shape) {
  Part part{shape, Picks::filled(whole.size(), {}), dice.next()};
  const bool in_order = dice.percent(65);
  const bool diagonals = dice.percent(15);
  AxisSet taken = 0;
  for (int axis = whole.size() - 1; axis >= 0; --axis) {
    std::vector<int> fitting;
    for (int target = 0; target < shape.size(); ++target) {
      const bool is_free = diagonals || !fd::contains(taken, target);
      if (is_free && shape[target] > 1 && shape[target] <= whole[axis]) fitting.push_back(target);
    }
    if (fitting.empty()) {
      part.picks[axis] = place(-1, whole[axis], 1, 1);
      continue;
    }
    const int target = in_order && !diagonals ? fitting.back() : dice.one_of(fitting);
    const std::int64_t longest_step = (whole[axis] - 1) / (shape[target] - 1);
    const std::int64_t step = std::min<std::int64_t>(dice.one_of({1, 1, 1, 1, 1, 1, -1, 2, 3}), longest_step);
    part.picks[axis] = place(target, whole[axis], shape[target], step);
    taken |= 1U << target;
  }
  return part;
}

Dims Writer::thinned(const Dims& shape) {
  if (dice.percent(55)) return shape;
  Dims thin(shape.begin() + (dice.percent(30) ? dice.between(0, shape.size()) : 0), shape.end());
  for (std::int64_t& extent : thin) extent = dice.percent(40) ? 1 : extent;
  return thin;
}

Id Writer::partner(DType type, const Dims& shape) {
  const int choice = dice.below(100);
  const Id old = dice.one_of(visible);
  if (choice < 22 && broadcasts_to(this->shape(old), shape)) return cast(old, type);
  if (choice < 45) return cast(view(old, fit(this->shape(old), shape)), type);
  if (choice < 60) return constant(type, choice < 57 ? Dims{} : shape);
  if (choice < 65) return cast(draw(thinned(shape)), type);
  if (choice < 70 && !shape.empty()) {
    const int axis = dice.below(shape.size());
    return cast(view(add({Action::Iota, DType::Int64, {shape[axis]}}), {shape, {{axis}}}), type);
  }
  const DType own = dice.percent(80) ? type : any_type();
  const Id fresh = input(own, thinned(shape));
  if (dice.percent(30)) visible.insert(visible.begin(), fresh);
  return cast(fresh, type);
}

Id Writer::filling(DType type, const Dims& shape) {
  const Id id = partner(type, shape);
  if (this->shape(id) == shape) return id;
  Part part{shape, {}};
  for (int axis = 0; axis < rank(id); ++axis) {
    part.picks.push_back({this->shape(id)[axis] == 1 ? -1 : axis + shape.size() - rank(id)});
  }
  return view(id, part);
}

Id Writer::indices(const Dims& shape, std::int64_t extent) {
  if (dice.percent(30)) {
    const DType type = dice.one_of({DType::Int32, DType::Int64, DType::UInt32});
    return map(Op::Mod, {filling(type, shape), number(type, extent)});
  }
  const auto type = dice.one_of({DType::Int8, DType::Int16, DType::Int32, DType::Int64, DType::UInt8, DType::UInt16,
                                 DType::UInt32, DType::UInt64});
  return add({.action = Action::Input,
              .type = dice.one_of({type, DType::Int64}),
              .shape = shape,
              .fill = Fill::Indices,
              .extent = extent,
              .seed = dice.next(),
              .hold = Hold::Array});
}

Id Writer::foldable(Id id, Fold fold) {
  const bool tames = dice.percent(80);
  const DType wide = widened(type(id));
  if (fold != Fold::Sum && fold != Fold::Product) return cast(id, real_type(wide));
  if (wide == DType::Bool) return cast(id, DType::Int64);
  if (fold == Fold::Product && tames) {  // a long product of anything else is 0 or infinite
    if (!is_inexact(wide)) return map(Op::BitOr, {id, number(wide, 1)});
    return map(Op::Where, {id, number(wide, -1), number(wide, 1)});
  }
  if (!is_inexact(wide) || facts_[id].small || !tames) return cast(id, wide);
  const Id bytes = cast(id, DType::Int8);
  facts_[bytes].small = true;
  return cast(bytes, wide);
}

}  // namespace differential
