#include "plan/key/tape.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>

#include "graph/window.hpp"
#include "plan/key/format.hpp"
#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

using detail::as_node;
using detail::is_small_part;
using detail::Node;
using detail::Pick;
using detail::Picks;
using detail::Ref;

/// The largest power of two, up to `limit`, that divides `value`.
std::int64_t alignment_of(std::uint64_t value, std::uint64_t limit) {
  return std::int64_t{1} << std::countr_zero(value | limit);
}

bool trims_ends(const Pick& pick, std::int64_t whole, const Dims& part) {
  const std::int64_t kept = pick.axis < 0 ? 1 : part[pick.axis];
  return std::abs(pick.step) == 1 && whole - kept <= tuning::longest_trim && 2 * kept > whole;
}

bool lies_at_an_end(const Pick& pick, std::int64_t whole, const Dims& part) {
  const std::int64_t last = pick.start + (pick.axis < 0 ? 0 : (part[pick.axis] - 1) * pick.step);
  return std::max(pick.start, last) < tuning::wall_depth || std::min(pick.start, last) >= whole - tuning::wall_depth;
}

bool picks_channels(std::int64_t whole, const Dims& part) {
  return whole < tuning::long_axis && part.size() >= 2 && element_count(part) >= tuning::channel_elements;
}

/// Libraries do not read what they scale by 0, so the planner has to know before it hands them a scale.
bool is_zero(const Node& constant) {
  detail::Bits magnitude = std::get<detail::Bits>(constant.attribute);
  magnitude[size_of(constant.type) - 1] &= std::byte{0x7F};
  return magnitude == detail::Bits{};
}

/// The first byte of a stored value, and one past its last.
std::pair<const std::byte*, const std::byte*> memory_of(const Node& stored) {
  const Dims strides = stored.strides();
  const std::byte* first = stored.storage().buffer.get();
  const std::byte* last = first + size_of(stored.type);
  for (int axis = 0; axis < strides.size(); ++axis) {
    (strides[axis] < 0 ? first : last) += (stored.shape[axis] - 1) * strides[axis] * size_of(stored.type);
  }
  return {first, last};
}

}  // namespace

Tape::Tape(const Request& request) : request_(request) {
  const Node& first = as_node(request.roots.front());
  const Device device = first.device.value_or(Device{});
  put(static_cast<std::int64_t>(device.kind), device.index, narrow_index_limit.load(std::memory_order_relaxed),
      request.may_be_cut);
  if (first.through) destination_ = &as_node(first.operands[0]);
  for (const Ref& root : request.roots) {
    if (as_node(root).is_stored()) continue;
    walk(as_node(root));
    if (blocked_) return;
    entries_[as_node(root).position].wanted = true;
  }
  decide_what_to_store();
}

bool Tape::consumes(const Node& node) const { return node.visit == visit_ && !entries_[node.position].survives; }

std::vector<Node*> Tape::missed_results() const {
  std::vector<Node*> missed;
  for (const detail::RoutineNode* call : routines_) {
    std::ranges::copy_if(call->later_results, std::back_inserter(missed),
                         [&](const Node* result) { return result != nullptr && result->visit != visit_; });
  }
  return missed;
}

void Tape::mark_computed() const {
  // A root is about to be stored; if that fails, say for want of memory, a later read of part of it must not try again.
  for (const Entry& entry : entries_) entry.node->computed_before = entry.node->computed_before || !entry.wanted;
}

void Tape::walk(Node& root) {
  struct Visit {
    Node* node;
    std::size_t next_operand;
  };
  boost::container::small_vector<Visit, 32> path;
  if (root.visit != visit_) path.push_back({&root, 0});
  while (!path.empty()) {
    auto& [node, next_operand] = path.back();
    if (next_operand == node->operands.size()) {
      write(*node);
      path.pop_back();
    } else if (Node& operand = as_node(node->operands[next_operand++]); operand.visit != visit_) {
      if (!operand.operands.empty()) {
        path.push_back({&operand, 0});
      } else if (destination_ == nullptr || !stands_for_destination(operand)) {
        write(operand);
      }
    }
  }
}

/// Two spans over the very same elements are one value, so that `s = s + 1` can run in place.
bool Tape::stands_for_destination(Node& node) {
  if (&node == destination_ || !node.is_stored()) return false;
  const auto [first, last] = memory_of(node);
  const auto [destination_first, destination_last] = memory_of(*destination_);
  if (!std::less<>{}(first, destination_last) || !std::less<>{}(destination_first, last)) return false;
  if (first == destination_first && node.type == destination_->type && node.shape == destination_->shape &&
      node.strides() == destination_->strides()) {
    node.visit = visit_;
    node.position = destination_->position;
    return true;
  }
  overlaps_destination_ = true;
  return false;
}

/// A tape that outgrows its own members is most likely a whole window, so it goes straight to that size.
void Tape::make_room(std::size_t words) {
  constexpr std::size_t nodes = detail::Window::weight_budget / 2;
  key_.resize(std::max(2 * (key_.size() + words), 8 * nodes), boost::container::default_init);
  entries_.reserve(nodes);
}

void Tape::write(Node& node) {
  node.visit = visit_;
  node.position = size();
  const std::size_t longest_entry = 1 + node.operands.size() + std::size_t{6} * Dims::capacity;
  if (length_ + longest_entry > key_.size()) make_room(longest_entry);
  has_names_ = has_names_ || node.name != nullptr;
  blocked_ = blocked_ || node.claimed;
  entries_.push_back({.node = &node, .header = length_});

  std::int64_t word = std::int64_t{static_cast<std::uint8_t>(node.op)} << header::op |
                      std::int64_t{static_cast<std::uint8_t>(node.type)} << header::type |
                      std::int64_t{node.shape.size()} << header::rank |
                      static_cast<std::int64_t>(node.operands.size()) << header::operand_count;
  if (!node.operands.empty()) {
    if (detail::is_view(node.op) || request_.fused.value_or(node.mode.fused)) word |= header::fused;
    if (node.mode.fast) word |= header::fast;
    if (node.mode.inner) word |= header::inner;
    if (node.assigned.load(std::memory_order_relaxed)) word |= header::assigned;
    const bool only_changes_base =
        node.writes && detail::is_local_write(node.op, as_node(node.operands[1]).size(), node.size());
    entries_.back().is_step = !only_changes_base || entries_[as_node(node.operands[0]).position].is_step;
    if (node.writes) word |= header::writes | (node.through ? header::through : 0);
  }
  put(word);
  for (const std::int64_t extent : node.shape) put(extent);
  bool reads_routine = false;
  for (const Ref& ref : node.operands) {
    const Node& operand = as_node(ref);
    put(operand.position);
    ++entries_[operand.position].uses;
    reads_routine = reads_routine || operand.op == Op::Routine;
  }
  if (reads_routine) {
    for (const Ref& ref : node.operands) {
      const Node& operand = as_node(ref);
      if (operand.op == Op::Const && is_zero(operand)) flag(entries_[operand.position], header::zero);
    }
  }

  if (node.op == Op::Data) {
    write_storage(node);
  } else if (node.op == Op::Const) {
    put(static_cast<std::int64_t>(words_.size()));
    words_.push_back(std::get<detail::Bits>(node.attribute));
  } else if (node.op == Op::View) {
    write_picks(node, node.operands[0]->shape, node.shape);
  } else if (node.op == Op::Paste) {
    write_picks(node, node.shape, node.operands[1]->shape);
  } else if (is_extension(node.op)) {
    write_extension(node);
  } else if (const auto* along = std::get_if<Along>(&node.attribute)) {
    put(along->axes, static_cast<std::int64_t>(along->fold), std::bit_cast<std::int64_t>(along->operation));
  } else if (node.op == Op::Call) {
    put(std::bit_cast<std::int64_t>(std::get<const detail::UserFunction*>(node.attribute)));
  } else if (const auto* call = std::get_if<detail::RoutineNode>(&node.attribute)) {
    put(std::bit_cast<std::int64_t>(call->use.routine));
    for (const std::int64_t option : call->use.options) put(option);
    if (call->use.routine->results > 1) routines_.push_back(call);
  } else if (node.op == Op::Result) {
    put(std::get<detail::ResultNumber>(node.attribute).number);
  }
}

void Tape::write_storage(const Node& node) {
  const detail::Storage& storage = node.storage();
  if (!storage.foreign_strides) return;
  flag(entries_.back(), header::foreign);
  put(alignment_of(std::bit_cast<std::uintptr_t>(storage.buffer.get()), 16));
  for (const std::int64_t stride : *storage.foreign_strides) put(stride);
}

void Tape::write_picks(const Node& node, const Dims& whole, const Dims& part) {
  const auto& picks = std::get<Picks>(node.attribute);
  Entry& source = entries_[as_node(node.operands[0]).position];
  // The two sides of `a(i) += x` share their words, which shows the planner that they are one place.
  const Entry* twin = node.op == Op::Paste && source.last_view >= 0 ? &entries_[source.last_view] : nullptr;
  if (twin != nullptr && (twin->node->shape != part || std::get<Picks>(twin->node->attribute) != picks)) twin = nullptr;
  if (node.op == Op::View) source.last_view = node.position;

  const bool builds = node.op == Op::Paste && !node.writes;
  int word = entries_.back().first_word = twin != nullptr ? twin->first_word : static_cast<int>(words_.size());
  for (int axis = 0; axis < picks.size(); ++axis) {
    const Pick& pick = picks[axis];
    const bool is_wall = source.is_step && whole[axis] >= tuning::long_axis && lies_at_an_end(pick, whole[axis], part);
    if (builds || is_wall || trims_ends(pick, whole[axis], part) || picks_channels(whole[axis], part)) {
      put(pick.axis, pick.step, pick.start, -1, 1);
      continue;
    }
    const bool long_row = axis == picks.size() - 1 && pick.axis >= 0 && element_count(part) >= tuning::aligned_slice;
    put(pick.axis, pick.step, 0, word++, long_row ? alignment_of(pick.start, 8) : 1);
    if (twin == nullptr) words_.push_back(detail::bits_of(pick.start));
  }
}

/// A roll by more than a stencil's reach is bound at launch, as it is likely to be another in the next turn.
void Tape::write_extension(const Node& node) {
  for (const Pick& pick : std::get<Picks>(node.attribute)) {
    const std::int64_t extent = node.shape[pick.axis];
    const std::int64_t nearest = pick.start > extent / 2 ? pick.start - extent : pick.start;
    if (pick.start <= 0 || std::abs(nearest) <= tuning::wall_depth) {
      put(pick.axis, 1, nearest, -1, 1);
    } else {
      put(pick.axis, 1, 0, static_cast<std::int64_t>(words_.size()), 1);
      words_.push_back(detail::bits_of(pick.start));
    }
  }
}

void Tape::decide_what_to_store() {
  for (int position = size() - 1; position >= 0; --position) {  // users first
    Entry& entry = entries_[position];
    const Node& node = *entry.node;
    if (entry.wanted) flag(entry, header::wanted);
    if (!request_.commits) continue;
    entry.survives = entry.survives || node.owners.load(std::memory_order_acquire) > entry.uses;

    if (node.is_stored()) {
      const detail::Storage& storage = node.storage();
      if (!entry.survives && !storage.foreign_strides && storage.buffer.use_count() == 1) flag(entry, header::dying);
      continue;
    }
    if (entry.wanted || !entry.survives || node.operands.empty()) continue;

    const bool needed_again = node.computed_before && node.handles.load(std::memory_order_relaxed) > 0;
    entry.state = entry.state || node.assigned || needed_again;
    const Node& source = as_node(node.operands[0]);
    // A view is free, so it is its source that should be kept, unless that is much larger.
    const bool defers = detail::is_view(node.op) && !is_small_part(node.size(), source.size());
    const bool is_free = defers || (detail::is_view(node.op) && source.is_stored() && !node.assigned);
    if (node.device && !node.borrows && !is_free && (entry.state || is_kept_once_computed(node.op))) {
      flag(entry, header::kept);
      continue;
    }
    if (defers && entry.state) entries_[source.position].state = true;
    for (const Ref& operand : node.operands) entries_[as_node(operand).position].survives = true;
  }

  for (const Entry& entry : entries_) {
    if ((key_[entry.header] & (header::writes | header::through)) != header::writes) continue;
    const Node& base = as_node(entry.node->operands[0]);
    if (!detail::is_local_write(entry.node->op, as_node(entry.node->operands[1]).size(), base.size())) continue;
    if (entries_[base.position].survives && base.handles.load(std::memory_order_relaxed) == 0) {
      pinned_bases_.push_back(&base);
    }
  }
}

}  // namespace fusemat::plan
