#include "jit/emit/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace fusemat::jit {
namespace {

Expression times(const Expression& value, std::int64_t factor) {
  return factor == 1 ? value : infix(literal(factor), "*", value);
}
Expression plus(const std::optional<Expression>& a, const Expression& b) { return a ? infix(*a, "+", b) : b; }

}  // namespace

void Condition::require(const Expression& part) {
  const bool is_known = part.kind == Expression::Kind::True || std::ranges::find(parts_, part) != parts_.end();
  if (!is_known) parts_.push_back(part);
}

Expression Condition::expression() const {
  if (parts_.size() <= 1) return parts_.empty() ? always_true() : parts_[0];
  Expression all = parts_[0].at(Expression::Comparison);
  for (const Expression& part : std::span(parts_).subspan(1))
    all = spliced("{} && {}", all, part.at(Expression::Comparison));
  return all.with(Expression::Logic);
}

Expression Condition::guarding(const Expression& statement) const {
  return always() ? statement : spliced("if ({}) {}", expression(), statement);
}

Expression Condition::choosing(const Expression& value, const Expression& otherwise) const {
  return always() ? value : choice(expression(), value, otherwise);
}

Expression Geometry::variable(int axis, std::string_view suffix) {
  constexpr std::string_view letters = "ijkmpq";  // later ones are numbered, but i8 would hide a type
  const std::string name = axis < std::ssize(letters) ? std::string(1, letters[axis]) : fmt::format("j{}", axis);
  return variable_named(suffix.empty() ? name : fmt::format("{}_{}", name, suffix));
}

Expression Geometry::variable(Loop loop) {
  return variable_named((loop.over_lanes ? 'l' : 'r') + variable(loop.axis).text);
}

int Geometry::extent(Loop loop) const {
  return loop.over_lanes ? kernel_.axes[loop.axis].lanes : kernel_.axes[loop.axis].repeat;
}

Loops Geometry::loops(Varies varies) const {
  Loops loops;
  for (const bool over_lanes : {false, true}) {
    for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
      const Varies bit = over_lanes ? lane_bit(axis) : group_bit(axis);
      if ((varies & bit & ~open_axes) != 0 && extent({axis, over_lanes}) > 1) loops.push_back({axis, over_lanes});
    }
  }
  std::ranges::stable_partition(loops, [&](Loop loop) { return loop != Loop{kernel_.vector_axis, true}; });
  std::ranges::stable_partition(loops, [&](Loop loop) { return kernel_.axes[loop.axis].side == Axis::Side::Depth; });
  return loops;
}

void Geometry::open(const Loops& loops, bool independent) {
  for (const Loop loop : loops) {
    const Axis& own = kernel_.axes[loop.axis];
    const bool is_depth = own.side == Axis::Side::Depth;
    if (on_gpu()) {
      text_.line("#pragma unroll{}", is_depth ? fmt::format(" {}", own.unrolled) : "");
    } else if (independent && loop.over_lanes && loop == loops.back()) {
      text_.line("#pragma omp simd");
    }
    Expression count = loop.over_lanes && own.trimmed ? variable(loop.axis, "lanes") : literal(extent(loop));
    if (is_depth && !own.exact)
      count = spliced("fm::minimum<{}>({}, {})", names_.index_type(), variable(loop.axis, "left"), count);
    text_.open("for (int {0} = 0; {0} < {1}; ++{0})", variable(loop), count);
  }
}

Expression Geometry::element(const std::string& name, const Loops& loops) const {
  Expression place = variable_named(name);
  for (const Loop loop : loops) place = element_of(place, extent(loop) > 1 ? variable(loop) : literal(0));
  return place;
}

void Geometry::declare(std::string_view type, std::string_view name, const Loops& loops, std::string_view initial) {
  const bool is_pack = !loops.empty() && loops.back().over_lanes;
  std::string declarator(name);
  for (const Loop loop : std::span(loops).first(loops.size() - (is_pack ? 1 : 0))) {
    declarator += fmt::format("[{}]", extent(loop));
  }
  if (loops.empty() && !initial.empty()) return text_.line("{} {} = {};", type, name, initial);
  text_.line("{} {};", is_pack ? fmt::format("fm::Pack<{}, {}>", type, extent(loops.back())) : type, declarator);
  if (!initial.empty()) text_.line("fm::fill({}, {});", name, initial);
}

Expression Geometry::thread(int axis) const { return variable(axis, "thread"); }
Expression Geometry::block(int axis) const { return variable(axis, "block"); }

Expression Geometry::grid_position(int axis) const {
  const Axis& own = kernel_.axes[axis];
  Expression position{
      on_gpu() && kernel_.ticket_board() < 0 ? fmt::format("{}.{}", block_index, "xyz"[own.grid_dimension]) : "block"};
  bool is_slowest = true;
  for (const Axis& other : kernel_.axes) {
    if (other.blocks == Axis::Blocks::One || other.grid_dimension != own.grid_dimension) continue;
    if (other.rank < own.rank) position = infix(position, "/", names_.number(other.count));
    is_slowest = is_slowest && other.rank <= own.rank;
  }
  if (!is_slowest) position = infix(position, "%", names_.number(own.count));
  if (!own.backwards) return position;
  return infix(infix(infix(names_.number(own.extent), "-", literal(1)), "/", literal(own.tile())), "-", position);
}

Expression Geometry::outer_block() const {
  std::optional<Expression> number;
  for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
    const Axis& outer = kernel_.axes[axis];
    if (outer.role != Axis::Role::Outer || outer.blocks == Axis::Blocks::One) continue;
    const bool is_alone = outer.count.is(0);
    const Expression count = is_alone ? spliced("gridDim.{}", "xyz"[outer.grid_dimension]) : names_.number(outer.count);
    number = number ? infix(infix(*number, "*", count), "+", block(axis)) : block(axis);
  }
  return number.value_or(literal(0));
}

/// Where threads do not cooperate, those past the end need no mask.
bool Geometry::leaves_early(int axis) const {
  const Axis& own = kernel_.axes[axis];
  const int inner = kernel_.inner_axis();
  const bool is_in_thread =
      inner < 0 || (on_gpu() && kernel_.axes[inner].threads == 1 && kernel_.axes[inner].blocks == Axis::Blocks::One);
  const bool cooperate = !is_in_thread || kernel_.tally.slots > 0 ||
                         (on_gpu() && (kernel_.has_tiles() || kernel_.folds_across())) ||
                         (on_gpu() && std::ranges::any_of(kernel_.axes, &Axis::in_lines));
  return !cooperate && own.role == Axis::Role::Outer && own.repeat == 1 && (!own.looped || !on_gpu());
}

void Geometry::locate_along(int axis, const std::optional<Expression>& start) {
  const Axis& own = kernel_.axes[axis];
  std::optional<Expression> first = start;
  if (own.threads > 1) first = plus(first, times(thread(axis), own.lanes));
  if (own.lead_in > 0 && !own.looped) first = infix(first.value_or(literal(0)), "-", literal(own.lead_in));
  const bool counts_the_turns = own.looped && own.threads == 1;  // so that its loop has declared it
  if (!counts_the_turns) text_.constant(names_.index_type(), variable(axis), first.value_or(literal(0)));
  if (own.exact || kernel_.sweep) return;
  text_.constant(names_.index_type(), variable(axis, "left"), infix(names_.number(own.run()), "-", variable(axis)));
  if (own.trimmed) {
    text_.constant("int", variable(axis, "lanes"),
                   spliced("fm::minimum<{}>({}, {})", names_.index_type(), variable(axis, "left"), own.lanes));
  }
  if (leaves_early(axis) && !own.looped) text_.line("if ({} <= 0) {}", variable(axis, "left"), leave());
}

void Geometry::define_thread(int axis) {
  const Axis& own = kernel_.axes[axis];
  if (own.threads == 1) return;
  Expression place{"threadIdx.x"};
  if (own.thread_stride > 1) place = infix(place, "/", literal(own.thread_stride));
  if (own.thread_stride * own.threads < kernel_.block_threads()) place = infix(place, "%", literal(own.threads));
  text_.constant("int", thread(axis), place);
}

Expression Geometry::end_of_turns(int axis) const {
  const Axis& own = kernel_.axes[axis];
  Expression end = names_.number(own.extent);
  const auto at_most_end = [&](const Expression& wanted) {
    return spliced("fm::minimum<{}>({}, {})", names_.index_type(), wanted, end);
  };
  if (own.blocks == Axis::Blocks::Grid)
    return at_most_end(infix(variable(axis, "first"), "+", names_.number(own.share)));
  if (!own.causal) return end;
  const int rows = kernel_.axis_along(Axis::Side::Rows);
  const Expression past_last = infix(origin(rows), "+", literal(kernel_.axes[rows].tile()));
  return at_most_end(infix(infix(end, "-", names_.number(kernel_.axes[rows].extent)), "+", past_last));
}

void Geometry::locate_thread() {
  const std::string_view index = names_.index_type();
  if (const int board = kernel_.ticket_board(); board >= 0)
    text_.line("const u32 block = fm::take_ticket({}, {}, shared);", names_.parameter(board),
               names_.number(kernel_.blocks));
  for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
    const Axis& own = kernel_.axes[axis];
    if (own.role == Axis::Role::Staging) continue;
    define_thread(axis);
    std::optional<Expression> start;
    if (own.blocks != Axis::Blocks::One) {
      text_.constant(index, block(axis), grid_position(axis));
      start = own.share.is(1) ? block(axis) : infix(names_.number(own.share), "*", block(axis));
    }
    if (!own.looped) locate_along(axis, start);

    text_.constant(index, variable(axis, "first"), start.value_or(literal(0)));
    text_.constant(index, variable(axis, "end"), end_of_turns(axis));
    if (kernel_.sweep && axis == kernel_.vector_axis) {  // the last block may need few of its lanes
      const Expression needed = spliced("{} + {} - {}", variable(axis, "end"), own.lead_out, variable(axis));
      text_.constant("int", variable(axis, "lanes"), needed);
    }
  }
}

void Geometry::locate_in_tile(int axis, int ahead) {
  const Axis& own = kernel_.axes[axis];
  const std::string_view index = names_.index_type();
  define_thread(axis);
  std::optional<Expression> first;
  Condition has_next_turn;
  for (const int followed : own.follows) {
    if (followed < 0) continue;
    Expression start = origin(followed);
    if (followed == ahead) {
      start = infix(start, "+", literal(kernel_.axes[ahead].tile()));
      has_next_turn.require(infix(start, "<", variable(ahead, "end")));
    }
    first = plus(first, start);
  }
  const Expression own_start = own.threads > 1 ? times(thread(axis), own.lanes) : literal(0);
  text_.constant(index, variable(axis), plus(first, own_start));
  Expression left = infix(names_.number(own.extent), "-", variable(axis));
  if (own.tile() > own.span)
    left = spliced("fm::minimum<{}>({}, {})", index, left, infix(literal(own.span), "-", own_start));
  text_.constant(index, variable(axis, "left"), has_next_turn.choosing(left, literal(0)));
}

Expression Geometry::origin(int axis) const {
  const Axis& own = kernel_.axes[axis];
  if (!own.looped) return variable(axis, "first");
  return own.threads > 1 ? variable(axis, "turn") : variable(axis);
}

Expression Geometry::past_origin(int axis, bool with_lane) const {
  const Axis& own = kernel_.axes[axis];
  Expression in_thread = past_first(axis, with_lane);
  if (own.threads == 1) return in_thread;
  const Expression own_start = times(thread(axis), own.lanes);
  return in_thread == literal(0) ? own_start : infix(own_start, "+", in_thread);
}

void Geometry::open_turns(int axis, bool fetches_tiles) {
  const Axis& own = kernel_.axes[axis];
  const Expression turn = origin(axis);
  Expression first = variable(axis, "first");
  if (own.lead_in > 0) first = infix(first, "-", literal(own.lead_in));
  Expression end = variable(axis, "end");
  if (!own.row_length.is(0)) {
    const Expression length = names_.number(own.row_length);
    text_.open("for ({0} {1} = {2} / {4}; {1} * {4} < {3}; ++{1})", names_.index_type(), variable(axis, "row"),
               std::exchange(first, literal(0)), std::exchange(end, length), length);
  }
  if (on_gpu()) text_.line("#pragma unroll {}", own.side == Axis::Side::Depth ? 1 : own.unrolled);
  Expression step = literal(std::int64_t{own.repeat_stride()} * own.repeat);
  if (fetches_tiles) {
    first = spliced("{} - {}, {} = 1", first, step, variable(axis, "buffer"));
    step = spliced("{}, {} ^= 1", step, variable(axis, "buffer"));
  }
  Expression goes_on = infix(turn, "<", end);
  if (own.ends_every > 1) goes_on = spliced("({} & {}) != 0 || {}", turn, own.ends_every - 1, goes_on);
  text_.open("for ({0} {1} = {2}; {3}; {1} += {4})", names_.index_type(), turn, first, goes_on, step);
  locate_along(axis, turn);
}

Condition Geometry::is_whole_turn(int axis) const {
  const Axis& own = kernel_.axes[axis];
  Condition condition;
  if (on_gpu()) {
    condition.require(infix(infix(variable(axis, own.threads > 1 ? "turn" : ""), "+", literal(own.tile())),
                            "<=", variable(axis, "end")));
  } else if (own.ragged || (!own.exact && own.repeat > 1)) {
    condition.require(infix(variable(axis, "left"), ">=", literal(own.tile())));
  }
  return condition;
}

Expression Geometry::past_first(int axis, bool with_lane) const {
  const Axis& own = kernel_.axes[axis];
  std::optional<Expression> distance;
  if (own.repeat > 1) distance = times(variable(Loop{axis, false}), own.repeat_stride());
  if (with_lane && own.lanes > 1) distance = plus(distance, variable(Loop{axis, true}));
  return distance.value_or(literal(0));
}

Expression Geometry::coordinate(int axis) const {
  const Expression first = variable(axis);
  return kernel_.axes[axis].repeat > 1 ? infix(first, "+", past_first(axis, false)) : first;
}

Expression Geometry::position(int axis) const {
  const Axis& own = kernel_.axes[axis];
  Expression first = coordinate(axis);
  if (!own.row_length.is(0))
    first = infix(infix(variable(axis, "row"), "*", names_.number(own.row_length)), "+", first);
  return own.lanes > 1 ? infix(first, "+", variable(Loop{axis, true})) : first;
}

Expression Geometry::is_full_repeat(int axis) const {
  return infix(variable(Loop{axis, false}), "<", literal(kernel_.axes[axis].full_repeats));
}

Condition Geometry::in_range(Varies varies) const {
  Condition condition;
  for (int axis = 0; axis < kernel_.axis_count() && !kernel_.sweep; ++axis) {
    const Axis& own = kernel_.axes[axis];
    if (own.exact || is_whole(axis) || (varies & group_bit(axis)) == 0 || own.side == Axis::Side::Depth) continue;
    const bool by_lane = own.ragged && !own.trimmed && (varies & lane_bit(axis)) != 0;
    const bool group_is_in_range = leaves_early(axis) || ((own.looped || !on_gpu()) && own.threads * own.repeat == 1);
    if (!by_lane && group_is_in_range) continue;
    const Expression inside = infix(past_first(axis, by_lane), "<", variable(axis, "left"));
    condition.require(own.full_repeats > 0 ? infix(is_full_repeat(axis), "||", inside) : inside);
  }
  return condition;
}

std::optional<Expression> Geometry::lanes_left(int axis) const {
  if (!kernel_.axes[axis].ragged || is_whole(axis) || kernel_.sweep) return {};
  Expression left = variable(axis, "left");
  if (kernel_.axes[axis].repeat == 1) return left;
  const Expression lanes = infix(left, "-", past_first(axis, false));
  return kernel_.axes[axis].full_repeats > 0 ? choice(is_full_repeat(axis), literal(kernel_.axes[axis].lanes), lanes)
                                             : lanes;
}

void Geometry::require_owner(Condition& condition, Varies varies) const {
  if (kernel_.sweep && varies == 0 && on_gpu()) condition.require({"threadIdx.x == 0", Expression::Comparison});
  for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
    const Axis& own = kernel_.axes[axis];
    const bool lends_threads = kernel_.axis_along(Axis::Side::Values) >= 0;
    if (own.role == Axis::Role::Inner && (varies & axis_bits(axis)) == 0 && !lends_threads) {
      if (own.threads > 1) condition.require(infix(thread(axis), "==", literal(0)));
      if (own.blocks == Axis::Blocks::Cluster) condition.require(infix(block(axis), "==", literal(0)));
    }
  }
}

}  // namespace fusemat::jit
