#include "plan/key/late_lengths.hpp"

#include <bit>

#include "plan/key/picks.hpp"
#include "routines/matmul/matmul.hpp"

namespace fusemat::plan {
namespace {

// A kernel for a capacity may leave half of its threads idle, and one tape seldom shows whether a slice will change.

/// On so few elements that costs nothing beside the launch.
constexpr std::int64_t negligible_work = 4096;
/// On so many it costs far less than one more plan. Larger slices are late only beside a loop's counter.
constexpr std::int64_t modest_work = 1 << 20;
/// Reading part of a larger array, as it is computed, may be a probe that rides along with a stencil.
constexpr std::int64_t largest_unswept = 1 << 16;

/// Whether `pick` takes several neighbours, but not all, from an axis that is too long to hold channels.
bool is_range(const Pick& pick, std::int64_t whole, const Dims& part) {
  const std::int64_t count = count_of(pick, part);
  return count > 1 && count < whole && whole >= tuning::long_axis && std::abs(pick.step) == 1;
}

/// A product with a vector becomes a reduction.
bool is_product_with_vector(const Node& call) {
  if (std::get<detail::RoutineNode>(call.attribute).use.routine != &routines::matmul) return false;
  return std::min(call.shape[call.shape.size() - 2], call.shape[call.shape.size() - 1]) == 1;
}

}  // namespace

bool LateLengths::may_come_from(const Entry& slice, const Entry& array) {
  const Node& node = *slice.node;
  const Dims& part = node.op == Op::View ? node.shape : node.operands[1]->shape;
  const bool may_trim =
      node.op == Op::View ? !array.is_step && node.size() <= negligible_work : slice.updates_from_base();
  const Picks& picks = picks_of(node);
  for (int axis = 0; axis < picks.size(); ++axis) {
    const std::int64_t whole = array.node->shape[axis];
    if (is_range(picks[axis], whole, part) && (may_trim || !trims_ends(picks[axis], whole, part))) return true;
  }
  return false;
}

LateLengths::LateLengths(std::span<const Entry> entries) : entries_(entries) {
  sets_.push_back({.parent = fixed});
  first_axis_.reserve(entries.size());
  int axes = 0;
  for (const Entry& entry : entries) first_axis_.push_back(std::exchange(axes, axes + entry.node->shape.size()));
  axes_.resize(axes, unpaired);
  is_computed_.resize(entries.size());

  for (const Entry& entry : entries) {
    const Node& node = *entry.node;
    const std::span own(axes_.data() + first_axis_[node.position], node.shape.size());
    const bool passes_on = detail::is_view(node.op) || entry.has(Header::Writes);
    is_computed_[node.position] = passes_on ? is_computed_[position_of(node.operands[0])] : !node.operands.empty();
    follow(entry, own);
    // A value that is only kept may have spare room at its end.
    bool may_be_late = !entry.has(Header::Wanted);
    for (int axis = 0; axis < node.shape.size(); ++axis) {
      if (!may_be_late || own[axis] == unpaired) pair(own[axis], fixed);
      if (entry.has(Header::Kept) && node.shape[axis] > 1) may_be_late = false;
      Set& set = sets_[root_of(own[axis])];
      set.work = std::max(set.work, node.size());
    }
  }
  find_counters();
  choose();
}

int LateLengths::root_of(int set) {
  while (sets_[set].parent != set) set = sets_[set].parent = sets_[sets_[set].parent].parent;
  return set;
}

int LateLengths::new_set(std::int64_t extent) {
  if (extent == 1) return fixed;
  return sets_.emplace_back(Set{static_cast<int>(sets_.size()), extent}).parent;
}

void LateLengths::join(int a, int b) {
  const auto [older, newer] = std::minmax({root_of(a), root_of(b)});
  Set& set = sets_[older];
  Set& other = sets_[newer];
  other.parent = older;
  set.longest = std::min(set.longest, other.longest);
  set.work = std::max(set.work, other.work);
  for (bool Set::* const flag : {&Set::is_sliced, &Set::trims, &Set::needs_masks, &Set::in_stencil}) {
    set.*flag = set.*flag || other.*flag;
  }
}

void LateLengths::pair(int& own, int other) { own == unpaired ? void(own = other) : join(own, other); }

void LateLengths::fix_all(const Ref& node) {
  for (int axis = 0; axis < node->shape.size(); ++axis) join(set_of(position_of(node), axis), fixed);
}

/// Fills in the sets of the axes of one node. Those that it leaves unpaired are fixed.
void LateLengths::follow(const Entry& entry, std::span<int> own) {
  const Node& node = *entry.node;
  switch (node.op) {
    case Op::Const:
    case Op::Iota:
      for (int axis = 0; axis < node.shape.size(); ++axis) own[axis] = new_set(node.shape[axis]);
      return;
    case Op::View: return follow_view(node, own);
    case Op::Reshape: return follow_reshape(node, own);
    case Op::Reduce: return follow_reduction(node, own);
    case Op::Paste:
      if (node.writes && !node.through) return follow_write(entry);
      break;
    case Op::Routine:
      if (is_product_with_vector(node)) return follow_product(node, own);
      break;
    case Op::Call: break;  // a user's code may trap on what lies past the length
    default:
      if (!is_elementwise(node.op)) break;
      for (const Ref& operand : node.operands) broadcast(operand, operand->shape.size(), own);
      return;
  }
  for (const Ref& operand : node.operands) fix_all(operand);
}

/// Joins the first `axes` of `operand` to those that broadcasting pairs them with.
void LateLengths::broadcast(const Ref& operand, int axes, std::span<int> own) {
  const std::span aligned = own.last(operand->shape.size());
  for (int axis = 0; axis < axes; ++axis) {
    if (operand->shape[axis] > 1) pair(aligned[axis], set_of(position_of(operand), axis));
  }
}

/// `slice` is a view or a write, which takes `part` of its first operand.
int LateLengths::sliced_set(const Node& slice, int axis, const Dims& part) {
  const Node& array = as_node(slice.operands[0]);
  const Pick& pick = picks_of(slice)[axis];
  const std::int64_t whole = array.shape[axis];
  if (!is_range(pick, whole, part)) return fixed;
  const bool is_computed = is_computed_[array.position];
  const bool trims = trims_ends(pick, whole, part);
  if (is_computed && (trims || lies_at_an_end(pick, whole, part))) return fixed;
  if (trims && slice.writes && !entries_[slice.position].updates_from_base()) return fixed;
  const int id = new_set(count_of(pick, part));
  Set& set = sets_[id];
  set.is_sliced = true;
  set.longest = whole - 1;
  set.trims = trims;
  set.in_stencil = is_computed && (slice.writes || array.size() > largest_unswept);
  const auto [low, high] = ends_of(pick, part);
  if (low <= 1) free_ends_.push_back({id, high + 1});
  if (high >= whole - 2) free_ends_.push_back({id, low - 1});
  return id;
}

void LateLengths::follow_view(const Node& view, std::span<int> own) {
  const Ref& source = view.operands[0];
  const Picks& picks = picks_of(view);
  for (int axis = 0; axis < picks.size(); ++axis) {
    const Pick& pick = picks[axis];
    const std::int64_t count = count_of(pick, view.shape);
    if (count == 1) continue;
    const int whole = set_of(position_of(source), axis);
    if (count < source->shape[axis]) join(whole, fixed);
    pair(own[pick.axis], count < source->shape[axis] ? sliced_set(view, axis, view.shape) : whole);
  }
  for (int axis = 0; axis < view.shape.size(); ++axis) {
    if (own[axis] == unpaired) own[axis] = new_set(view.shape[axis]);
  }
}

/// A write with a late length runs in place. So must a large one be able to, without a copy or a temporary.
void LateLengths::follow_write(const Entry& entry) {
  const Node& write = *entry.node;
  const Ref& base = write.operands[0];
  const Ref& patch = write.operands[1];
  fix_all(base);
  const bool takes_base =
      entry.has_base_to_itself && !is_computed_[write.position] && !entries_[position_of(base)].survives;
  const bool may_be_late = takes_base || detail::is_local_write(write.op, as_node(patch).size(), write.size());

  const Picks& picks = picks_of(write);
  for (int axis = 0; axis < picks.size(); ++axis) {
    const Pick& pick = picks[axis];
    if (count_of(pick, patch->shape) == 1) continue;
    const int set = may_be_late ? sliced_set(write, axis, patch->shape) : fixed;
    join(set, set_of(position_of(patch), pick.axis));
    if (entry.twin >= 0) join(set, set_of(entry.twin, pick.axis));  // as they share their words
  }
}

/// Axes carry over until the first that is split or merged.
void LateLengths::follow_reshape(const Node& reshape, std::span<int> own) {
  const Ref& source = reshape.operands[0];
  int to = 0;
  bool carries = true;
  for (int from = 0; from < source->shape.size(); ++from) {
    if (source->shape[from] == 1) continue;
    while (carries && reshape.shape[to] == 1) ++to;
    carries = carries && reshape.shape[to] == source->shape[from];
    const int set = set_of(position_of(source), from);
    carries ? pair(own[to++], set) : join(set, fixed);
  }
}

void LateLengths::follow_reduction(const Node& reduction, std::span<int> own) {
  const Ref& source = reduction.operands[0];
  const auto& along = std::get<detail::Along>(reduction.attribute);
  const std::int64_t length = folded_count(source->shape, along.axes);
  const bool keeps_axes = std::ssize(own) == source->shape.size();
  int kept = 0;
  for (int axis = 0; axis < source->shape.size(); ++axis) {
    const int set = set_of(position_of(source), axis);
    if (!detail::contains(along.axes, axis)) {
      own[keeps_axes ? axis : kept++] = set;
    } else if (source->shape[axis] != length) {
      sets_[root_of(set)].needs_masks = true;
      if (finds_position(along.fold)) join(set, fixed);  // positions count in rows of the true length
    }
  }
}

void LateLengths::follow_product(const Node& product, std::span<int> own) {
  const Ref& a = product.operands[0];
  const Ref& b = product.operands[1];
  const int last = product.shape.size() - 1;
  broadcast(a, last, own);
  broadcast(b, last - 1, own);
  own[last] = set_of(position_of(b), last);
  join(set_of(position_of(a), last), set_of(position_of(b), last - 1));
}

/// In `x(i) = dot(a(i, range(0, i)), ...)` the index shows that the slices end at the loop's counter.
void LateLengths::find_counters() {
  const auto is_in_doubt = [&](const FreeEnd& end) {
    const int set = root_of(end.set);
    return set != fixed && (sets_[set].work > negligible_work || sets_[set].in_stencil);
  };
  if (std::ranges::none_of(free_ends_, is_in_doubt)) return;

  std::vector<std::int64_t> indices;
  for (const Entry& entry : entries_) {
    const Node& node = *entry.node;
    if (node.op != Op::View && (node.op != Op::Paste || !node.writes)) continue;
    const Dims& part = node.op == Op::View ? node.shape : node.operands[1]->shape;
    const Picks& picks = picks_of(node);
    for (int axis = 0; axis < picks.size(); ++axis) {
      const bool is_index = count_of(picks[axis], part) == 1 && node.operands[0]->shape[axis] >= tuning::long_axis;
      if (is_index) indices.push_back(picks[axis].start);
    }
  }
  std::ranges::sort(indices);
  for (const auto& [set, beyond] : free_ends_) {
    const auto near = std::ranges::lower_bound(indices, beyond - 1);
    if (near != indices.end() && *near <= beyond + 1) sets_[root_of(set)].is_counted = true;
  }
}

void LateLengths::choose() {
  for (int id = fixed + 1; id < std::ssize(sets_); ++id) {
    Set& set = sets_[id];
    if (set.parent != id) {
      set.length = sets_[set.parent].length;  // which is older, and so has been seen to
      continue;
    }
    const bool is_negligible = set.work <= negligible_work;
    if (!set.is_sliced) continue;
    const auto extent = static_cast<std::uint64_t>(set.extent);
    const bool looks_fixed = set.extent <= tuning::unrolled_length || std::has_single_bit(extent) || set.trims;
    const bool changes = set.is_counted || (is_negligible && !set.in_stencil);
    if (!changes && (set.work > modest_work || looks_fixed || set.needs_masks || set.in_stencil)) continue;
    // Walls make the interior of a field look counted.
    if (set.trims && !is_negligible && set.needs_masks) continue;
    // The slices of one turn share a word, which shows the planner that their folds can share a loop.
    if (words_.empty() || words_.back() != set.extent) words_.push_back(set.extent);
    const auto capacity = std::min(static_cast<std::int64_t>(std::bit_ceil(extent)), set.longest);
    set.length = {capacity, static_cast<int>(words_.size()) - 1, changes};
  }
}

}  // namespace fusemat::plan
