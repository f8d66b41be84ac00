#include "plan/lower/lower.hpp"

#include "plan/lower/position.hpp"
#include "plan/schedules/stages.hpp"

namespace fusemat::plan {
namespace {

using Role = jit::Parameter::Role;

int bind_pointer(Builder& builder, Role role, ValueId id, const Value& memory) {
  return builder.bind({{role, memory.type}, id, false, memory.alignment, memory.foreign ? 0 : memory.size()});
}

Id load(Builder& builder, const Graph& graph, ValueId id, const Index& index, Id guard) {
  const Value& value = graph[id];
  return builder.add({.code = Code::Load,
                      .type = value.type,
                      .guard = index.terms.empty() && value.size() == 1 ? no_id : guard,
                      .index = index,
                      .parameter = bind_pointer(builder, Role::Input, id, value)});
}

Instruction store(Builder& builder, const Graph& graph, ValueId id, const Position& at, Id element, Id guard) {
  const Value& value = graph[id];
  const Value& memory = value.through ? graph.operand(value, 0) : value;
  return {.code = Code::Store,
          .type = value.type,
          .operands = {element},
          .guard = guard,
          .index = place_in(builder, memory, at),
          .parameter = bind_pointer(builder, Role::Output, id, memory)};
}

/// One memoised function, `element`, gives any value at any position. Index maps only change the position.
class Lowering {
 public:
  Lowering(const Graph& graph, const Partition& partition, const Group& group)
      : graph_(graph), partition_(partition), group_(group) {}

  Builder run() && {
    const ValueId first = group_.outputs.front();
    if (group_.anchor != no_value) {
      lower_frame();
    } else if (graph_[first].op == Op::Scatter) {
      lower_scatter(first);
    } else if (graph_[first].in_place) {
      lower_write(first);
    } else {
      lower_map();
    }
    return std::move(builder_);
  }

 private:
  /// A request for one element. Where `guard` fails nobody uses the answer, and the position may be out of range.
  struct Site {
    Position at;
    Id guard = no_id;
    std::optional<Offset> offset{};  ///< from the stored element, while a sweep has followed only shifts

    friend auto operator<=>(const Site&, const Site&) = default;
  };

  void lower_map() {
    const Dims& shape = graph_[group_.outputs.front()].shape;
    builder_.kernel.sweep = group_.sweep;
    origin_ = add_outer_axes(builder_, shape);
    Site site{origin_};
    if (group_.sweep) {
      stages_ = find_stages(graph_, partition_, group_);
      builder_.kernel.axes[row_axis()].lead_in = stages_.above;
      builder_.kernel.axes[column_axis()].lead_in = stages_.left;
      builder_.kernel.axes[column_axis()].lead_out = stages_.right;
      site = site_in_strip(shape, {});
    }
    for (const ValueId output : group_.outputs) store_output(output, site, shape);
  }

  void lower_frame() {
    const Value& anchor = graph_[group_.anchor];
    const Dims& shape = graph_.operand(anchor, 0).shape;
    const std::int64_t length = frame_of(graph_, anchor).length();
    const std::int64_t chunk = anchor.chunk;
    const Position row = add_outer_axes(builder_, shape, anchor.along.axes);
    const Index piece =
        chunk == 0 ? Index{} : builder_.coordinate(builder_.add_axis({.extent = {(length + chunk - 1) / chunk}}));
    const Index linear =
        piece * chunk + builder_.coordinate(builder_.add_axis({Axis::Role::Inner, {chunk != 0 ? chunk : length}}));

    const Site full{along_axes(builder_, row, linear, shape, anchor.along.axes),
                    builder_.within(no_id, linear, length)};
    const Dims row_shape = folded_shape(shape, anchor.along.axes);
    for (const ValueId output : group_.outputs) {
      if (chunk != 0 && graph_[output].op == Op::Reduce) {
        store_output(output, {{piece}}, graph_[output].shape);
      } else if (graph_[output].size() == element_count(shape)) {
        store_output(output, full, shape);
      } else {
        store_output(output, {row}, row_shape);
      }
    }
  }

  Id fold(const Value& value, Code code, Id term, int axis, Id guard = no_id) {
    return builder_.add(
        {.code = code, .type = value.type, .fold = value.along.fold, .operands = {term}, .guard = guard, .axis = axis});
  }

  void store_output(ValueId id, Site site, const Dims& shape) {
    const Value& value = graph_[id];
    if (value.shape != shape) site.at = reshaped(builder_, site.at, shape, value.shape);
    const Id result = element(value.through ? value.operands[1] : id, site);
    builder_.add(store(builder_, graph_, id, site.at, result, site.guard));
  }

  void lower_write(ValueId id) {
    const Value& write = graph_[id];
    const Dims& part = graph_.operand(write, 1).shape;
    const Position at = add_outer_axes(builder_, part);
    const Id patch = element(write.operands[1], {at});
    builder_.add(store(builder_, graph_, id, sliced(builder_, at, part, write.slices, write.shape), patch, no_id));
  }

  void lower_scatter(ValueId id) {
    const Value& scatter = graph_[id];
    const Site site{add_outer_axes(builder_, graph_.operand(scatter, 2).shape)};
    Site place = follow_indices(id, site, scatter.shape);
    if (scatter.operands.size() > 3) place.guard = builder_.both(place.guard, broadcast(scatter, 3, site));
    Instruction instruction = store(builder_, graph_, id, place.at, broadcast(scatter, 2, site), place.guard);
    instruction.fold = scatter.along.fold;
    instruction.scatters = true;
    builder_.add(std::move(instruction));
  }

  Id element(ValueId id, const Site& site) {
    // A single value is in range wherever its user is, so one copy of it serves every guard.
    if (graph_[id].size() == 1) return computed(id, {Position(graph_[id].shape.size())});
    if (site.offset && stages_.offsets.contains(id)) return neighbour(id, *site.offset);
    return computed(id, site);
  }

  Id computed(ValueId id, const Site& site) {
    if (const auto found = memo_.find({id, site}); found != memo_.end()) return found->second;
    const Id result = partition_.loads(group_, id)
                          ? load(builder_, graph_, id, place_in(builder_, graph_[id], site.at), site.guard)
                          : compute(id, site);
    if (builder_.facts[result].origin == no_value) builder_.facts[result].origin = id;
    return memo_[{id, site}] = result;
  }

  Id compute(ValueId id, const Site& site) {
    const Value& value = graph_[id];
    switch (value.op) {
      case Op::Const: return constant(value);
      case Op::Iota: return builder_.apply(Op::Cast, DType::Int64, {builder_.affine(site.at[0])});
      case Op::View:
      case Op::Reshape:
        return operand(value, 0, site, viewed(builder_, site.at, value, graph_.operand(value, 0).shape));
      case Op::Paste: return paste(value, site);
      case Op::Gather: return element(value.operands[0], follow_indices(id, site, graph_.operand(value, 0).shape));
      case Op::Reduce: return reduce(value, site);
      case Op::Scan: return scan(value, site);
      default: return is_draw(value.op) ? draw(value, site) : apply(value, site);
    }
  }

  Id constant(const Value& value) {
    if (value.word < 0) return builder_.apply(Op::Cast, value.type, {builder_.affine({{value.literal}, {}})});
    const int parameter = builder_.bind({{Role::Scalar, value.type}, value.word});
    return builder_.add({.code = Code::Scalar, .type = value.type, .parameter = parameter});
  }

  Id operand(const Value& user, int k, const Site& site, Position at) {
    std::optional<Offset> offset;
    if (site.offset) {
      if (const std::optional<Offset> shift = edge_to(graph_, user, k).shift) offset = *site.offset + *shift;
    }
    return element(user.operands[k], {std::move(at), site.guard, offset});
  }

  Id broadcast(const Value& user, int k, const Site& site) {
    return operand(user, k, site, broadcast_from(site.at, graph_.operand(user, k).shape));
  }

  Id apply(const Value& value, const Site& site) {
    std::vector<Id> operands;
    operands.reserve(value.operands.size());
    for (int k = 0; k < std::ssize(value.operands); ++k) operands.push_back(broadcast(value, k, site));
    if (value.op != Op::Call) return builder_.apply(value.op, value.type, std::move(operands), value.mode.fast);
    return builder_.add(
        {.type = value.type, .op = Op::Call, .operands = operands, .guard = site.guard, .function = value.function});
  }

  Id draw(const Value& value, const Site& site) {
    const int per_block = 16 / size_of(value.type);
    const Index linear = place_in(builder_, value, site.at);
    const Id blocks = builder_.apply(Op::Cast, DType::UInt64, {builder_.affine(builder_.quotient(linear, per_block))});
    const Id block = builder_.apply(Op::Add, DType::UInt64, {element(value.operands[1], {}), blocks});
    const Id place = builder_.apply(Op::Cast, DType::Int32, {builder_.remainder(linear, per_block)});
    return builder_.apply(value.op, value.type, {element(value.operands[0], {}), block, place});
  }

  Id paste(const Value& value, const Site& site) {
    const Dims& shape = graph_.operand(value, 1).shape;
    Position at(shape.size());
    Id inside = no_id;
    for (int axis = 0; axis < value.shape.size(); ++axis) {
      const Slice& slice = value.slices[axis];
      const std::int64_t count = slice.axis < 0 ? 1 : shape[slice.axis];
      const std::int64_t step = count == 1 ? 1 : std::abs(slice.step);
      const Index distance = (site.at[axis] - start_of(builder_, slice, value.shape[axis])) * (slice.step < 0 ? -1 : 1);
      if (count != value.shape[axis]) inside = builder_.within(inside, distance, (count - 1) * step + 1);
      if (count == 1) continue;
      at[slice.axis] = builder_.quotient(distance, step);
      if (step > 1) inside = builder_.within(inside, distance - at[slice.axis] * step, 1);
    }
    const Id patch = operand(value, 1, {{}, builder_.both(site.guard, inside), site.offset}, std::move(at));
    if (inside == no_id) return patch;
    return builder_.apply(Op::Where, value.type, {inside, patch, operand(value, 0, site, site.at)});
  }

  /// Where in an array of `shape` the indices of a gather or scatter point.
  Site follow_indices(ValueId id, const Site& site, const Dims& shape) {
    const Value& value = graph_[id];
    const std::int64_t extent = shape[value.axis()];
    const bool checked = value.along.operation != nullptr;
    const Id place = builder_.add({.code = Code::Checked,
                                   .operands = {broadcast(value, 1, site)},
                                   .guard = checked ? site.guard : no_id,
                                   .bound = {extent},
                                   .parameter = checked ? builder_.bind({{Role::Flag, DType::UInt32}, id}) : -1},
                                  {-1, extent - 1});
    Site result{broadcast_from(site.at, shape), builder_.within(site.guard, index_of(place), extent)};
    result.at[value.axis()] = index_of(place);
    return result;
  }

  /// An axis of `length` for a fold at `site`: the inner one if all its threads agree on the site, or else a nested
  /// one.
  int fold_axis(std::int64_t length, const Position& at, Id guard) {
    jit::Varies varies = guard == no_id ? 0 : builder_.kernel[guard].varies;
    for (const Index& index : at) varies |= builder_.varies(index);
    bool in_nested = false;
    for (int axis = 0; axis < builder_.kernel.axis_count(); ++axis) {
      in_nested = in_nested || (role(axis) == Axis::Role::Nested && (varies & jit::axis_bits(axis)) != 0);
    }
    for (int axis = 0; axis < builder_.kernel.axis_count(); ++axis) {
      const bool usable = role(axis) == Axis::Role::Nested || (role(axis) == Axis::Role::Inner && !in_nested);
      if (usable && builder_.extent(axis) == length && (varies & jit::axis_bits(axis)) == 0) return axis;
    }
    return builder_.add_axis({Axis::Role::Nested, {length}});
  }

  /// The partition keeps chunks in their own frame, where each has a block.
  Id reduce_chunk(const Value& value, const Site& site) {
    const Value& source = graph_.operand(value, 0);
    const int axis = builder_.kernel.inner_axis();
    const Index linear = site.at[0] * value.chunk + builder_.coordinate(axis);
    const Site term{unravel(builder_, linear, source.shape), builder_.within(no_id, linear, source.size())};
    return fold(value, Code::Reduce, element(value.operands[0], term), axis, term.guard);
  }

  Id reduce(const Value& value, const Site& site) {
    if (value.chunk != 0) return reduce_chunk(value, site);
    const Value& source = graph_.operand(value, 0);
    const int axis = fold_axis(source.size() / value.size(), site.at, site.guard);
    const Position row = reshaped(builder_, site.at, value.shape, folded_shape(source.shape, value.along.axes));
    const Position at = along_axes(builder_, row, builder_.coordinate(axis), source.shape, value.along.axes);
    return fold(value, Code::Reduce, element(value.operands[0], {at, site.guard}), axis);
  }

  /// The partition keeps a scan in its own frame, where its axis is the inner one.
  Id scan(const Value& value, const Site& site) {
    const Id running = fold(value, Code::Scan, element(value.operands[0], site), builder_.kernel.inner_axis());
    if (value.chunk == 0) return running;
    Position chunk = site.at;
    chunk[value.axis()] = builder_.quotient(site.at[value.axis()], value.chunk);
    return builder_.add({.type = value.type,
                         .op = multiplies(value.along.fold) ? Op::Multiply : Op::Add,
                         .fold = value.along.fold,
                         .operands = {element(value.operands[1], {chunk}), running}});
  }

  [[nodiscard]] Axis::Role role(int axis) const { return builder_.kernel.axes[axis].role; }
  [[nodiscard]] int column_axis() const { return builder_.kernel[origin_.back().terms[0].value].axis; }
  [[nodiscard]] int row_axis() const { return column_axis() - 1; }

  Site site_in_strip(const Dims& shape, Offset offset) {
    const int rank = shape.size();
    Position at = origin_;
    at[rank - 2] = at[rank - 2] + offset.rows;
    at[rank - 1] = at[rank - 1] + offset.columns;
    const Id guard = builder_.both(builder_.in_range(at[rank - 2], shape[rank - 2]),
                                   builder_.in_range(at[rank - 1], shape[rank - 1]));
    return {at, guard, offset};
  }

  Id neighbour(ValueId id, Offset wanted) {
    const Offset own = stages_.offsets.at(id);
    const DType type = graph_[id].type;
    Id result = computed(id, site_in_strip(graph_[id].shape, own));
    for (std::int64_t row = own.rows; row > wanted.rows; --row) {
      result = builder_.add({.code = Code::Delay, .type = type, .operands = {result}, .axis = row_axis()});
    }
    if (wanted.columns == own.columns) return result;
    return builder_.add({.code = Code::Shift,
                         .type = type,
                         .operands = {result},
                         .bound = {wanted.columns - own.columns},
                         .axis = column_axis()});
  }

  const Graph& graph_;
  const Partition& partition_;
  const Group& group_;
  Builder builder_;
  std::map<std::pair<ValueId, Site>, Id> memo_;
  Position origin_;  ///< of the stored element, in a map
  Stages stages_;
};

}  // namespace

Builder lower(const Graph& graph, const Partition& partition, const Group& group) {
  return Lowering(graph, partition, group).run();
}

Builder lower_copy(const Graph& graph, ValueId source, ValueId destination) {
  Builder builder;
  const Position at = add_outer_axes(builder, graph[source].shape);
  builder.add(store(builder, graph, destination, at,
                    load(builder, graph, source, place_in(builder, graph[source], at), no_id), no_id));
  return builder;
}

}  // namespace fusemat::plan
