// Records the body of a loop. What changes from turn to turn has a `loop_depth`, and stays out of the window.

#include "fusemat/detail/ops/loop.hpp"

#include <set>

#include "fusemat/detail/evaluate.hpp"
#include "graph/record.hpp"
#include "graph/routine_nodes.hpp"
#include "ops/finite.hpp"
#include "ops/steps.hpp"
#include "plan/key/loop_key.hpp"
#include "plan/lower/elements.hpp"

namespace fusemat::detail::ops {
namespace {

constinit thread_local LoopRecording* innermost = nullptr;

/// What the header of a value in a key can count.
constexpr std::size_t most_operands = 255;
/// Each takes an axis of the kernel.
constexpr int deepest_nest = 4, most_inner_loops = 16;
/// No loop gets this far, and so indices cannot overflow.
constexpr std::int64_t most_turns = std::int64_t{1} << 60;

constexpr std::string_view advice = "write a plain loop";

/// The axis of `shape` that the user's `axis` names. A vector has only one, whatever its fellows have.
int walked_axis(std::int64_t axis, const Dims& shape, std::string_view what) {
  return shape.size() == 1 ? 0 : checked_axis(axis, shape, what);
}

/// Likewise of the result for a state of `rank`.
int result_axis(std::int64_t axis, int rank) {
  return static_cast<int>(std::clamp<std::int64_t>(axis < 0 ? axis + rank + 1 : axis, 0, rank));
}

bool broadcasts_to(const Dims& shape, const Dims& whole) {
  Dims both = whole;
  return shape.size() <= whole.size() && broadcast_into(both, shape) && both == whole;
}

/// The shape that `start` broadcasts to with those of `fellows` that it can, at `rank`.
Dims shape_among(const Dims& start, int rank, const std::vector<Dims>& fellows) {
  Dims shape = Dims::filled(rank, 1);
  broadcast_into(shape, start);
  for (const Dims& fellow : fellows) {
    Dims both = shape;
    if (start.size() < rank && fellow.size() <= rank && broadcast_into(both, fellow)) shape = both;
  }
  return shape;
}

std::string_view description_of(const Node& node) {
  switch (node.op) {
    case Op::Reduce: return "a reduction";
    case Op::Scan: return "a running total";
    case Op::Order: return "a sort";
    case Op::Scatter: return "a scatter";
    case Op::Loop: return "a scan";
    case Op::Routine: return std::get<RoutineNode>(node.attribute).use.routine->name;
    default: return row(node.op).name;
  }
}

/// Whether a thread can compute any element of it alone.
bool stays_in_thread(const Node& node) {
  if (node.op == Op::Loop) return plan::decode(std::get<LoopNode>(node.attribute)).axis < 0;
  return is_elementwise(node.op) || is_draw(node.op) || is_view(node.op) || is_extension(node.op) ||
         is_among(node.op, Op::Paste, Op::Gather, Op::State);
}

int loops_in(const plan::Loop& loop) {
  int count = 0;
  for (const plan::Value& value : loop.body.values) count += value.loop ? 1 + loops_in(*value.loop) : 0;
  return count;
}

}  // namespace

LoopRecording::LoopRecording(std::string_view what, std::vector<Ref> starts, std::span<const StateForm> forms,
                             std::vector<Ref> inputs, const Turns& turns)
    : what_(what),
      turns_(turns),
      states_(starts.size()),
      operands_(std::move(starts)),
      outer_(innermost),
      depth_(outer_ == nullptr ? 1 : outer_->depth_ + 1) {
  if (turns.count < 0) fail<ValueError>(what, "the number of turns is {}, which is negative", turns.count);
  if (depth_ > deepest_nest) fail<ValueError>(what, "at most {} bodies can lie one inside another", deepest_nest);
  operands_.insert(operands_.end(), inputs.begin(), inputs.end());
  const auto has_device = std::ranges::find_if(operands_, [](const Ref& operand) { return !!operand->device; });
  device_ = has_device == operands_.end() ? current_device() : device_of(*has_device);

  std::vector<Ref> parts;
  std::vector<Dims> fellows;
  for (const Ref& input : inputs) {
    const int axis = walked_axis(turns.axis.value_or(0), input->shape, what);
    if (!parts.empty() && input->shape[axis] != turns_.count) {
      fail<ShapeError>(what, "the inputs {} and {} differ in length along axis {}", shape_text(inputs[0]->shape),
                       shape_text(input->shape), turns.axis.value_or(0));
    }
    turns_.count = input->shape[axis];
    fellows.push_back(replace_axis(input->shape, axis, {}));
    parts.push_back(argument(static_cast<int>(states_ + parts.size()), input->type, fellows.back(), 1U << axis));
  }
  for (std::size_t k = 0; k < states_; ++k) fellows.push_back(operands_[k]->shape);
  for (std::size_t k = 0; k < states_; ++k) {
    const Dims shape = shape_among(operands_[k]->shape, forms[k].rank, fellows);
    operands_[k] = cast_to(std::move(operands_[k]), forms[k].type);
    arguments_.push_back(argument(static_cast<int>(k), forms[k].type, shape));
  }
  arguments_.insert(arguments_.end(), parts.begin(), parts.end());
  turn_ = argument(LoopArgument::turn, DType::UInt64, {});
  as_node(turn_).device.reset();
  innermost = this;
}

LoopRecording::~LoopRecording() {
  rewind();
  innermost = outer_;
}

Ref LoopRecording::argument(int operand, DType type, const Dims& shape, AxisSet along) const {
  auto node = make_node(Op::Argument, type, shape);
  node->attribute = LoopArgument{operand, along};
  node->device = device_;
  node->loop_depth = depth_;
  return record(std::move(node));
}

bool LoopRecording::is_open() { return innermost != nullptr; }

Ref LoopRecording::next_block_of(RandomState& generator) {
  Ref block = constant(DType::UInt64, bits_of(generator.position));
  return innermost == nullptr ? block : innermost->with_turns(std::move(block), generator);
}

Ref LoopRecording::with_turns(Ref block, RandomState& generator) {
  if (outer_ != nullptr) block = outer_->with_turns(std::move(block), generator);
  auto own = std::ranges::find(generators_, &generator, &Generator::state);
  if (own == generators_.end())
    own = generators_.insert(own, {&generator, generator.position, constant(DType::UInt64, {})});
  return std::move(block) + turn_ * own->blocks_each_turn;
}

void LoopRecording::forget(const RandomState& generator) noexcept {
  for (LoopRecording* loop = innermost; loop != nullptr; loop = loop->outer_)
    std::erase_if(loop->generators_, [&](const Generator& own) { return own.state == &generator; });
}

void LoopRecording::rewind() noexcept {
  for (const Generator& generator : generators_) generator.state->position = generator.first;
  generators_.clear();
}

bool LoopRecording::grow(const std::vector<Ref>& next, const Ref& condition) {
  bool grows = false;
  for (std::size_t k = 0; k < states_; ++k) {
    Dims shape = state(k)->shape;
    const auto take_in = [&](const Ref& value, std::string_view role) {
      if (value->shape.size() <= shape.size() && broadcast_into(shape, value->shape)) return;
      fail<ShapeError>(what_, "a state has the shape {}, which does not fit the {} of {}", shape_text(shape),
                       shape_text(value->shape), role);
    };
    take_in(next[k], "what the body gives for it");
    if (turns_.stops) take_in(condition, "the condition");
    for (std::size_t other = 0; other < states_ && turns_.stops; ++other) take_in(state(other), "another");
    if (shape == state(k)->shape) continue;
    arguments_[k] = argument(static_cast<int>(k), state(k)->type, shape);
    grows = true;
  }
  return grows;
}

Ref LoopRecording::captured(Ref value) {
  const auto first = operands_.begin() + static_cast<std::ptrdiff_t>(states_);
  for (auto known = first; known != operands_.end(); ++known) {
    const Ref& own = arguments_[known - operands_.begin()];
    if (known->get() == value.get() && own->shape == value->shape) return own;
  }
  if (operands_.size() == most_operands)
    fail<ValueError>(what_, "the body has more than {} states and arrays; join some, or {}", most_operands, advice);
  arguments_.push_back(argument(static_cast<int>(operands_.size()), value->type, value->shape));
  operands_.push_back(std::move(value));
  return arguments_.back();
}

/// Puts arguments in place of all that is the same in every turn, but for constants.
void LoopRecording::part_from_surroundings(std::span<Ref> results) {
  std::vector<Ref*> pending;
  for (Ref& result : results) pending.push_back(&result);
  for (std::set<const NodeInfo*> seen; !pending.empty();) {
    Ref& value = *pending.back();
    pending.pop_back();
    if (value->loop_depth < depth_) {
      const bool is_constant = value->loop_depth == 0 && [&] {
        const std::lock_guard lock(graph_mutex);
        return as_node(value).op == Op::Const;
      }();
      if (!is_constant) value = captured(std::move(value));
      continue;
    }
    if (!seen.insert(value.get()).second) continue;
    Node& node = as_node(value);
    if (node.op == Op::Argument) {
      if (value.get() == turn_.get() || std::ranges::count(arguments_, value.get(), &Ref::get) > 0) continue;
      fail<ValueError>(what_, "the body uses a value from within another body, which has ended");
    }
    if (!stays_in_thread(node)) {
      fail<ValueError>(what_, "the body must be element-wise, but it has {} of what changes from turn to turn; {}",
                       description_of(node), advice);
    }
    for (Ref& operand : node.operands) pending.push_back(&operand);
  }
}

/// One loop for the states of `shape`. It carries those that they may read too.
void LoopRecording::record_states(const Dims& shape, const std::vector<Ref>& next, const Ref& condition,
                                  std::vector<Ref>& results) {
  std::vector<int> own;
  std::vector<Ref> carried(states_);
  for (std::size_t k = 0; k < states_; ++k) {
    if (state(k)->shape == shape) own.push_back(static_cast<int>(k));
    if (broadcasts_to(state(k)->shape, shape)) carried[k] = next[k];
  }
  const int axis = turns_.axis ? result_axis(*turns_.axis, shape.size()) : -1;
  Dims whole = shape;
  if (axis >= 0) {
    whole.push_back(turns_.count);
    std::rotate(whole.begin() + axis, whole.end() - 1, whole.end());
    require_valid(whole, what_);
  }
  if (element_count(whole) == 0 || turns_.count == 0) {
    for (const int k : own) {
      results[k] = axis < 0 ? broadcast_to(operands_[k], whole, what_) : constant(state(k)->type, {}, whole, device_);
    }
    return;
  }

  LoopNode body =
      plan::encode({std::min(turns_.count, most_turns), axis, turns_.backwards, own[0], carried, condition});
  const plan::Loop loop = plan::decode(body);
  if (loops_in(loop) > most_inner_loops)
    fail<ValueError>(what_, "the body has more than {} loops in it; {}", most_inner_loops, advice);
  if (!plan::Elements::is_elementwise_in_state(loop, shape)) {
    fail<ValueError>(what_, "the body must be element-wise, but it reads other elements of its state; {}", advice);
  }
  auto node = make_node(Op::Loop, state(own[0])->type, whole, current_mode());
  node->attribute = std::move(body);
  node->device = device_;
  for (const Ref& operand : operands_) add_operand(*node, Ref(operand));
  const bool runs_now = node->borrows && node->loop_depth == 0;
  node->borrows = node->borrows && !runs_now;
  const Ref& first = results[own[0]] = runs_now ? Ref(node.release()) : record(std::move(node));
  for (const int k : std::span(own).subspan(1))
    results[k] = record_later_result(Op::State, first, k, {state(k)->type, whole});
  if (runs_now) evaluate({&first, 1});  // since a span may change
}

std::vector<Ref> LoopRecording::finish(std::vector<Ref> next, Ref condition) {
  if (grow(next, condition)) {
    rewind();
    return {};
  }
  for (std::size_t k = 0; k < states_; ++k) next[k] = cast_to(std::move(next[k]), state(k)->type);
  for (const Generator& generator : generators_)
    as_node(generator.blocks_each_turn).attribute = bits_of(generator.state->position - generator.first);
  part_from_surroundings(next);
  if (condition) part_from_surroundings({&condition, 1});

  const FiniteCheck checked(what_, operands_);
  std::vector<Ref> results(states_);
  for (std::size_t k = 0; k < states_; ++k) {
    if (!results[k]) record_states(state(k)->shape, next, condition, results);
  }
  for (Ref& result : results) result = checked(detach(std::move(result)));
  for (const Generator& generator : std::exchange(generators_, {})) {
    std::uint64_t& position = generator.state->position;
    position = generator.first + (position - generator.first) * static_cast<std::uint64_t>(turns_.count);
  }
  return results;
}

}  // namespace fusemat::detail::ops
