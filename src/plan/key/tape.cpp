#include "plan/key/tape.hpp"

#include "fusemat/error.hpp"
#include "graph/window.hpp"
#include "plan/key/late_lengths.hpp"
#include "plan/key/picks.hpp"

namespace fusemat::plan {
namespace {

using detail::is_small_part;

/// As far as the node alone tells. How a leaf came about is no part of a key.
Header header_of(const Node& node) {
  const auto flag = [](bool holds, std::uint32_t bit) { return static_cast<std::uint32_t>(holds) * bit; };
  const std::uint32_t flags = flag(node.mode.fused, Header::Fused) | flag(node.mode.fast, Header::Fast) |
                              flag(node.mode.inner, Header::Inner) |
                              flag(node.assigned.load(std::memory_order_relaxed), Header::Assigned);
  return {node.op, node.type, static_cast<std::uint8_t>(node.shape.size()),
          static_cast<std::uint8_t>(node.operands.size()), node.operands.empty() ? 0 : flags};
}

bool is_local_write(const Node& write) {
  return detail::is_local_write(write.op, as_node(write.operands[1]).size(), write.size());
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

/// A small part of such a result is kept in place of all of it.
bool is_worth_keeping(const Node& node) {
  if (!detail::is_view(node.op)) return is_kept_once_computed(node.op);
  const Node* whole = &as_node(node.operands[0]);
  while (whole->op == Op::Cast) whole = &as_node(whole->operands[0]);
  return is_kept_once_computed(whole->op);
}

[[noreturn, gnu::noinline]] void refuse_value_in_body() {
  throw ValueError(
      "the body of scan, iterate or iterate_while is recorded once for all turns, so what changes in it has no value "
      "that could be read, evaluated or used outside it; write a plain loop");
}

}  // namespace

Tape::Tape(const Request& request) {
  const Node& first = as_node(request.roots.front());
  const Device device = first.device.value_or(Device{});
  if (first.through) destination_ = &as_node(first.operands[0]);
  for (const Ref& root : request.roots) {
    if (as_node(root).is_stored()) continue;
    if (root->loop_depth > 0 && !request.is_body) refuse_value_in_body();
    walk(as_node(root));
    if (blocked_) return;
    entries_[position_of(root)].set(Header::Wanted);
  }
  if (request.fused) override_fusion(*request.fused);
  if (request.commits) decide_what_to_store();
  for (const int write : writes_) survey_write(entries_[write]);

  const std::span entries(entries_.data(), entries_.size());
  std::optional<LateLengths> late;
  if (may_have_late_lengths()) late.emplace(entries);
  encoding_.key = {static_cast<std::int64_t>(device.kind), device.index,
                   narrow_index_limit.load(std::memory_order_relaxed), static_cast<std::int64_t>(request.cutting)};
  encode(entries, bounds_, late && !late->words().empty() ? &*late : nullptr, encoding_);
}

bool Tape::consumes(const Node& node) const { return node.visit == visit_ && !entries_[node.position].survives; }

std::vector<Node*> Tape::missed_results() const {
  std::vector<Node*> missed;
  for (Node* first : with_several_results_) {
    std::ranges::copy_if(later_results_of(*first), std::back_inserter(missed),
                         [&](const Node* result) { return result != nullptr && result->visit != visit_; });
  }
  return missed;
}

void Tape::mark_computed() const {
  // A root is about to be stored; if that fails, say for want of memory, a later read of part of it must not try again.
  for (const Entry& entry : entries_) {
    if (entry.survives && !entry.has(Header::Wanted)) entry.node->computed_before = true;
  }
}

[[gnu::flatten]] void Tape::walk(Node& root) {
  struct Visit {
    Node* node;
    const Ref* next_operand;
  };
  if (root.visit == visit_) return;
  boost::container::small_vector<Visit, 32> path;
  for (Visit at{&root, root.operands.data()};;) {
    Node* finished = at.node;
    if (at.next_operand != at.node->operands.data() + at.node->operands.size()) {
      finished = &as_node(*at.next_operand++);
      if (finished->visit == visit_) continue;
      if (!has_listed_operands(*finished)) {
        path.push_back(std::exchange(at, {finished, finished->operands.data()}));
        continue;
      }
      if (destination_ != nullptr && stands_for_destination(*finished)) continue;
    } else if (!path.empty()) {
      at = path.back();
      path.pop_back();
    }
    list(*finished);
    if (finished == &root) return;
  }
}

/// Which is so for leaves and most views, and spares them a place on the path.
bool Tape::has_listed_operands(const Node& node) const {
  return node.operands.empty() || (node.operands.size() == 1 && as_node(node.operands[0]).visit == visit_);
}

/// Two spans over the very same elements are one value, so that `s = s + 1` can run in place.
[[gnu::noinline]] bool Tape::stands_for_destination(Node& node) {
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

void Tape::list(Node& node) {
  const int position = size();
  node.visit = visit_;
  node.position = position;
  has_names_ |= node.name != nullptr;
  blocked_ |= node.claimed;
  bounds_.rank |= node.shape.size();
  if (entries_.size() == entries_.capacity()) make_room();
  Entry& entry = entries_.emplace_back(Entry{&node, header_of(node)});
  if (node.operands.empty()) return;

  bounds_.operands += node.operands.size();
  for (const Ref& operand : node.operands) ++entries_[position_of(operand)].uses;
  entry.is_step = true;
  if (node.op == Op::View) {
    entry.earlier_view = std::exchange(entries_[position_of(node.operands[0])].last_view, position);
  } else if (node.writes || has_routines_ || is_among(node.op, Op::Reduce, Op::Routine, Op::Paste, Op::Loop)) {
    note(entry);
  }
}

/// A tape that outgrows its own members is most likely a whole window, so it goes straight to that size.
[[gnu::noinline]] void Tape::make_room() {
  entries_.reserve(std::max<std::size_t>(2 * entries_.size(), detail::Window::weight_budget));
}

/// What few nodes need.
[[gnu::noinline]] void Tape::note(Entry& entry) {
  const Node& node = *entry.node;
  has_folds_ |= node.op == Op::Reduce || node.op == Op::Routine;
  if (node.writes) {
    entry.set(node.through ? Header::Writes | Header::Through : Header::Writes);
    if (is_local_write(node)) entry.is_step = entries_[position_of(node.operands[0])].is_step;
    writes_.push_back(node.position);
  } else if (const Node* base = node.op == Op::Paste ? &as_node(node.operands[0]) : nullptr) {
    if (base->op == Op::Const && std::get<detail::Bits>(base->attribute) == detail::Bits{})
      entries_[base->position].set(Header::Zero);
  } else if (const auto* call = std::get_if<detail::RoutineNode>(&node.attribute)) {
    has_routines_ = true;
    if (call->use.routine->results > 1) with_several_results_.push_back(entry.node);
  } else if (const auto* loop = std::get_if<detail::LoopNode>(&node.attribute)) {
    with_several_results_.push_back(entry.node);
    bounds_.operands += loop->key.size();
    bounds_.words += loop->words.size();
  }
  const auto is_routine = [](const Ref& operand) {
    const Node* source = &as_node(operand);
    while (source->op == Op::Reshape) source = &as_node(source->operands[0]);
    return source->op == Op::Routine;
  };
  if (!has_routines_ || std::ranges::none_of(node.operands, is_routine)) return;
  for (const Ref& ref : node.operands) {
    const Node& operand = as_node(ref);
    if (operand.op == Op::Const && is_zero(operand)) entries_[operand.position].set(Header::Zero);
  }
}

void Tape::override_fusion(bool fused) {
  for (Entry& entry : entries_) {
    if (entry.node->operands.empty() || detail::is_view(entry.node->op)) continue;
    entry.header.flags = (entry.header.flags & ~Header::Fused) | (fused ? Header::Fused : 0U);
  }
}

/// Finds what else reads the base of a write.
void Tape::survey_write(Entry& entry) {
  const Node& write = *entry.node;
  const Entry& base = entries_[position_of(write.operands[0])];
  if (base.survives && !write.through && is_local_write(write) &&
      base.node->handles.load(std::memory_order_relaxed) == 0) {
    pinned_bases_.push_back(base.node);
  }
  if (write.op != Op::Paste) return;

  const Picks& box = picks_of(write);
  const Dims& patch = write.operands[1]->shape;
  std::uint32_t harmless_uses = 1;
  for (int position = base.last_view; position >= 0; position = entries_[position].earlier_view) {
    Entry& view = entries_[position];
    if (position > write.position) continue;
    if (entry.twin < 0 && picks_of(*view.node) == box && view.node->shape == patch) {
      entry.twin = position;
      ++harmless_uses;
    } else if (lie_apart(picks_of(*view.node), view.node->shape, box, patch)) {
      view.apart = entry.apart = write.position;
      ++harmless_uses;
    }
  }
  entry.has_base_to_itself = harmless_uses == base.uses;
  writes_ranges_ = writes_ranges_ || LateLengths::may_come_from(entry, base);
}

/// A length can be late only if it is folded away or written.
bool Tape::may_have_late_lengths() const {
  const auto takes_range = [&](const Entry& entry) {
    return entry.node->op == Op::View &&
           LateLengths::may_come_from(entry, entries_[position_of(entry.node->operands[0])]);
  };
  return writes_ranges_ || (has_folds_ && std::ranges::any_of(entries_, takes_range));
}

void Tape::decide_what_to_store() {
  for (int position = size() - 1; position >= 0; --position) {  // users first
    Entry& entry = entries_[position];
    const Node& node = *entry.node;
    entry.survives = entry.survives || node.owners.load(std::memory_order_acquire) > entry.uses;

    if (node.is_stored()) {
      const detail::Storage& storage = node.storage();
      if (!entry.survives && !storage.foreign_strides && storage.buffer.use_count() == 1) entry.set(Header::Dying);
      continue;
    }
    if (!entry.survives || entry.has(Header::Wanted) || node.operands.empty()) continue;

    const bool needed_again = node.computed_before && node.handles.load(std::memory_order_relaxed) > 0;
    entry.state = entry.state || node.assigned || needed_again;
    const Node& source = as_node(node.operands[0]);
    // A view is free, so it is its source that should be kept, unless that is much larger.
    const bool defers = detail::is_view(node.op) && !is_small_part(node.size(), source.size());
    const bool is_free = defers || (detail::is_view(node.op) && source.is_stored() && !node.assigned);
    if (node.device && !node.borrows && !is_free && (entry.state || is_worth_keeping(node))) {
      entry.set(Header::Kept);
      continue;
    }
    if (defers && entry.state) entries_[source.position].state = true;
    for (const Ref& operand : node.operands) entries_[position_of(operand)].survives = true;
  }
}

}  // namespace fusemat::plan
