#include "plan/schedules/sweep_stages.hpp"

#include <algorithm>

#include "base/rounding.hpp"

namespace fusemat::plan {
namespace {

bool is_channel_axis(std::int64_t extent) { return extent > 1 && !is_long(extent); }

Index number(std::int64_t value) { return {{value}, {}}; }

/// The ways to write `index` at `site`: as it is, and plus each sum that is known to be 0 there.
std::vector<Index> spellings_of(const Index& index, const Site& site) {
  std::vector spellings{index};
  for (const auto& [terms, range] : site.known) {
    if (range.count() == 1) spellings.push_back(index + Index{{-range.low}, terms});
  }
  return spellings;
}

Id combine(Builder& builder, const Value& reduction, Id total, Id term) {
  if (total == no_id) return term;
  return builder.add({.type = reduction.type,
                      .op = multiplies(reduction.along.fold) ? Op::Multiply : Op::Add,
                      .fold = reduction.along.fold,
                      .operands = {total, term}});
}

}  // namespace

std::vector<std::vector<std::int64_t>> channels_of(const Dims& shape, int batch) {
  std::vector<std::vector<std::int64_t>> channels(1);
  for (const std::int64_t extent : shape) {
    if (!is_channel_axis(extent)) continue;
    const std::int64_t place = std::ssize(channels[0]);
    for (const std::vector<std::int64_t>& start : std::exchange(channels, {})) {
      for (std::int64_t index = 0; index < (place < batch ? 1 : extent); ++index) {
        channels.emplace_back(start).push_back(place < batch ? ~place : index);
      }
    }
  }
  return channels;
}

StageLowering::StageLowering(Elements& elements, const Strip& strip)
    : elements_(elements), builder_(elements.builder), graph_(elements.graph), strip_(strip) {
  builder_.kernel.sweep = true;
  batch_ = add_outer_axes(builder_, strip.batch);
  origin_ = add_outer_axes(builder_, strip.grid);
  elements.intercept = [this](ValueId id, const Site& site) { return intercept(id, site); };
}

Position StageLowering::position_of(const Dims& shape, const std::vector<std::int64_t>& channel,
                                    const Position& point) const {
  Position at;
  auto along_grid = point.begin();
  auto index = channel.begin();
  for (const std::int64_t extent : shape) {
    if (is_channel_axis(extent)) {
      at.push_back(*index < 0 ? batch_[~*index] : number(*index));
      ++index;
    } else {
      at.push_back(extent == 1 ? Index{} : *along_grid++);
    }
  }
  return at;
}

/// Its guard holds exactly where the stage is needed, and so where all that it reads is right. It also gives the
/// `point`.
Site StageLowering::site_of(const StageName& name, const Stage& stage, Position& point) {
  const bool is_load = !name.stores && elements_.loads(name.value);
  const Dims grid = grid_of(graph_[name.stores ? swept_for(graph_, name.value) : name.value].shape);
  Site site;
  for (int axis = 0; axis < grid.size(); ++axis) {
    const Index place = origin_[axis] + (axis == strip_.walked ? stage.lead : 0);
    const std::int64_t period = name.stores ? 0 : strip_.periods[axis];
    point.push_back(period == 0 ? place : builder_.extended(Op::Wrap, place, period));
    // A load takes more than it must, so that its lanes can share one guard.
    site.restrict(builder_, point.back(), is_load ? Interval{0, grid[axis] - 1} : stage.wanted[axis]);

    if (stage.margins.empty() || strip_.margins[axis].before + strip_.margins[axis].after == 0) continue;
    if (is_load && !strip_.in_registers && axis == grid.size() - 1) continue;
    auto [before, after] = stage.margins[axis];
    if (is_load && axis != strip_.walked) {
      before = round_up(before, tuning::swept_lanes);
      after = round_up(after + 1, tuning::swept_lanes);
    }
    const Instruction is_near{.code = Code::InShare,
                              .type = DType::Bool,
                              .index = place + before,
                              .bound = {before + after},
                              .axis = kernel_axis(axis)};
    site.guard = builder_.both(site.guard, builder_.add(is_near));
  }
  return site;
}

Id StageLowering::lower(const StageName& name, const Stage& stage) {
  elements_.forget();  // so that each stage makes its own reads
  current_ = name.stores ? no_value : name.value;
  lead_ = stage.lead;
  Position point;
  Site site = site_of(name, stage, point);
  if (name.stores) {
    store(name, std::move(site), point);
    return no_id;
  }
  site.at = position_of(graph_[name.value].shape, name.channel, point);
  return elements_.element(name.value, site);
}

void StageLowering::store(const StageName& name, Site site, const Position& point) {
  const Value& output = graph_[name.value];
  const ValueId source = swept_for(graph_, name.value);
  const Dims& shape = graph_[source].shape;
  if (source != name.value && output.op == Op::Reduce) {
    Id term = no_id;
    for (const std::vector<std::int64_t>& channel : channels_of(shape, strip_.batch.size())) {
      site.at = position_of(shape, channel, point);
      term = combine(builder_, output, term, elements_.element(source, site));
    }
    const Id total = builder_.add({.code = Code::Total,
                                   .type = output.type,
                                   .fold = output.along.fold,
                                   .operands = {term},
                                   .guard = site.guard,
                                   .axis = kernel_axis(strip_.grid.size() - 1)});
    builder_.add(elements_.store(name.value, Position(output.shape.size()), total));
    return;
  }

  site.at = position_of(shape, name.channel, point);
  Position place = site.at;
  if (source != name.value) {
    const std::optional<Meeting> probe = meet(builder_, site, shape, output.slices, output.shape);
    if (!probe) return;
    place = probe->inside.at;
    site = {site.at, probe->inside.guard, probe->inside.known};
  }
  builder_.add(elements_.store(name.value, place, elements_.element(source, site), site.guard));
}

Id StageLowering::intercept(ValueId id, const Site& site) {
  const Value& value = graph_[id];
  if (++requests_; has_given_up()) return builder_.add({.code = Code::Scalar, .type = value.type});
  if (site.known.empty()) return no_id;  // the way here has left the grid
  if (value.size() == 1) return (*strip_.uses)[id].in_wall ? elements_.own_element(id, site) : no_id;
  if (grid_of(value.shape).size() != strip_.grid.size()) return no_id;

  if (id != current_ && (is_stage(id) || is_read_across_wall(id, site))) {
    if (const Id served = read_stage(id, site); served != no_id) return served;
  }
  if (elements_.loads(id)) return no_id;
  if (value.op == Op::Reduce && !value.tiling.stays_in_thread() && locality_of(graph_, value, 0) == Locality::Here)
    return fold_channels(value, site);
  const bool has_ends =
      is_extension(value.op) && value.op != Op::Wrap && locality_of(graph_, value, 0) == Locality::Shifted;
  return has_ends ? select_at_ends(value, site) : no_id;
}

bool StageLowering::is_stage(ValueId id) const {
  const Value& value = graph_[id];
  if (elements_.loads(id)) return true;
  if (value.operands.empty() || (*strip_.uses)[id].in_wall || is_looked_through(id)) return false;
  if (value.users.size() != 1 || value.output) return true;

  // What only one stage reads, and at its own point, is part of that.
  const Value& user = graph_[value.users[0]];
  const bool is_pointwise = is_elementwise(user.op) ? user.shape == value.shape : user.op == Op::Paste;
  return !is_pointwise || is_looked_through(value.users[0]);
}

/// Each reader of a copied edge selects for itself, between rows that its stencil keeps anyway. As a stage, the edge
/// would need rows and margins of its own.
bool StageLowering::is_looked_through(ValueId id) const {
  const Value& value = graph_[id];
  if (is_index_map(graph_, value) || (*strip_.uses)[id].displaces) return true;
  if (value.op != Op::Paste) return false;
  const bool fills_grid = locality_of(graph_, value, 1) != Locality::Part;
  const bool is_late = std::ranges::any_of(value.slices, [](const Slice& slice) { return slice.word >= 0; });
  const ValueId base = value.operands[0];
  return !is_late && (!fills_grid || !value.writes) && graph_[base].op == Op::Paste && !elements_.loads(base) &&
         is_looked_through(base);
}

/// Such a reader has no rows to spare, and those like it may as well share their selects.
bool StageLowering::is_read_across_wall(ValueId id, const Site& site) const {
  if (!(*strip_.uses)[id].displaces) return false;
  const Value& wall = graph_[id];
  for (int axis = 0; axis < wall.shape.size(); ++axis) {
    const Slice& slice = wall.slices[axis];
    const bool is_thin =
        is_long(wall.shape[axis]) && (slice.axis < 0 || !is_long(graph_.operand(wall, 1).shape[slice.axis]));
    if (is_thin && site.range_of(builder_, site.at[axis]).count() < wall.shape[axis]) return false;
  }
  return true;
}

/// A place on an axis that wraps, as one on the endless line that repeats that axis.
Index StageLowering::unwrapped(const Index& index, std::int64_t period) const {
  Index plain{index.offset, {}};
  for (const auto& [value, stride] : index.terms) {
    const Instruction& term = builder_.kernel[value];
    const bool wraps = term.code == Code::Extend && term.op == Op::Wrap && term.bound.is(period);
    plain = plain + (wraps ? unwrapped(term.index, period) : index_of(value)) * stride.literal;
  }
  return plain;
}

/// `no_id` unless the site lies a few points from the block's, in a known channel.
Id StageLowering::read_stage(ValueId id, const Site& site) {
  const Dims& shape = graph_[id].shape;
  StageRead read{{.value = id}};
  std::vector<Interval> wanted;
  for (int own = 0; own < shape.size(); ++own) {
    if (shape[own] == 1) continue;
    const std::vector<Index> spellings = spellings_of(site.at[own], site);
    if (is_channel_axis(shape[own])) {
      const auto fixed = std::ranges::find_if(spellings, [](const Index& index) { return index.terms.empty(); });
      const auto batched = std::ranges::find(batch_, site.at[own]);
      if (batched == batch_.end() && fixed == spellings.end()) return no_id;
      const auto within_axis = [&] { return std::clamp<std::int64_t>(fixed->offset.literal, 0, shape[own] - 1); };
      read.source.channel.push_back(batched != batch_.end() ? ~(batched - batch_.begin()) : within_axis());
      continue;
    }

    const int axis = static_cast<int>(wanted.size());
    const std::int64_t period = strip_.periods[axis];
    const Index own_place = origin_[axis] + (axis == strip_.walked ? lead_ : 0);
    const auto offset_of = [&](const Index& index) { return unwrapped(index, period) - own_place; };
    const auto near = std::ranges::find_if(spellings, [&](const Index& index) {
      const Index offset = offset_of(index);
      return offset.terms.empty() && std::abs(offset.offset.literal) <= tuning::longest_trim;
    });
    if (near == spellings.end() || (period != 0 && shape[own] > period)) return no_id;
    read.offset.push_back(offset_of(*near).offset.literal);
    const Interval as_written = site.range_of(builder_, site.at[own]);
    const Interval as_offset = site.range_of(builder_, *near);
    const std::int64_t low = std::max(as_written.low, as_offset.low);
    const std::int64_t high = std::min(as_written.high, as_offset.high);
    wanted.push_back(
        {std::clamp<std::int64_t>(low, 0, shape[own] - 1), std::clamp<std::int64_t>(high, 0, shape[own] - 1)});
  }
  return serve(read, wanted);
}

Id StageLowering::fold_channels(const Value& reduction, const Site& site) {
  const Dims& shape = graph_.operand(reduction, 0).shape;
  const Position row = reshaped(builder_, site.at, reduction.shape, folded_shape(shape, reduction.along.axes));
  Id total = no_id;
  for (std::int64_t term = 0; term < folded_count(shape, reduction.along.axes); ++term) {
    const Position at = along_axes(builder_, row, number(term), shape, reduction.along.axes);
    total = combine(builder_, reduction, total, elements_.element(reduction.operands[0], {at, site.guard, site.known}));
  }
  return total;
}

/// A padding that repeats or mirrors its source, as a choice between offsets.
Id StageLowering::select_at_ends(const Value& extension, const Site& site) {
  const Dims& whole = graph_.operand(extension, 0).shape;
  const int axis = extended_axis(extension, whole);
  const std::int64_t start = extension.slices[axis].start;
  const std::int64_t last = whole[axis] - 1;
  const Index place = site.at[axis] + start;
  const auto source_at = [&](Interval range, const Index& index) {
    Site inside = site;
    inside.restrict(builder_, place, range);
    inside.at[axis] = index;
    return elements_.element(extension.operands[0], inside);
  };

  const Interval reached = site.range_of(builder_, place);
  Id result = source_at({0, last}, place);
  for (const Interval margin : {Interval{start, -1}, Interval{last + 1, start + extension.shape[axis] - 1}}) {
    for (std::int64_t at = std::max(margin.low, reached.low); at <= std::min(margin.high, reached.high); ++at) {
      const std::int64_t end = at < 0 ? 0 : last;
      const std::int64_t back = extension.op != Op::Symmetric ? 0 : (at < 0 ? -1 : 1);
      const Id repeated = source_at({at, at}, number(extension.op == Op::Clamp ? end : 2 * end + back - at));
      result = builder_.apply(Op::Where, extension.type, {builder_.in_range(place + -at, 1), repeated, result});
    }
  }
  return result;
}

}  // namespace fusemat::plan
