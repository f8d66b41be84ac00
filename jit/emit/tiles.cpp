#include "jit/emit/tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/cxx11/all_of.hpp>
#include <boost/range/irange.hpp>

#include "jit/emit/accesses.hpp"

namespace fusemat::jit {
namespace {

enum class Buffer : bool { InUse, BeingFilled };

auto staging_axes(const Instruction& tile) { return boost::irange(tile.axis, tile.axis + tile.axes); }

Expression buffer_of(Context& c, Id tile, Buffer which) {
  Expression name = variable_named((c.geometry.on_gpu() ? "shared." : "") + c.names.value(tile));
  const int ahead = fetched_along(c.kernel, c.kernel[tile]);
  if (ahead < 0) return name;
  const Expression in_use = Geometry::variable(ahead, "buffer");
  return element_of(name, which == Buffer::InUse ? in_use : spliced("{} ^ 1", in_use));
}

/// The place in `tile` that lies `distance_along(axis)` along each of its staging axes.
template <class Distance>
Expression place_in(const Kernel& kernel, const Instruction& tile, const Distance& distance_along) {
  std::optional<Expression> place;
  for (const int axis : staging_axes(tile)) {
    const int pitch = kernel.axes[axis].pitch;
    const Expression term = pitch == 1 ? distance_along(axis) : infix(distance_along(axis), "*", literal(pitch));
    place = place ? spliced("{} + {}", *place, term.at(Expression::Sum)).with(Expression::Sum) : term;
  }
  return place.value_or(literal(0));
}

/// That the current point of the staging axes lies in the tile, which threads may overshoot.
Condition is_in_span(const Context& c, const Instruction& tile) {
  Condition inside;
  for (const int axis : staging_axes(tile)) {
    const Axis& own = c.kernel.axes[axis];
    if (own.tile() > own.span) inside.require(infix(c.geometry.past_origin(axis, false), "<", literal(own.span)));
  }
  return inside;
}

}  // namespace

int declare_tiles(Context& c, std::size_t position) {
  std::vector<std::string> lines;
  const bool on_gpu = c.geometry.on_gpu();
  if (on_gpu) lines.push_back(fmt::format("struct Shared : fm::Workspace<{}, 0> {{", c.scratch_bytes));
  for (Id id = 0; id < c.kernel.size(); ++id) {
    const Instruction& tile = c.kernel[id];
    if (tile.code != Code::Tile) continue;
    lines.push_back(fmt::format("{} {} {}{}[{}];", on_gpu ? "  alignas(16)" : "alignas(64)", c.type_of(id),
                                c.names.value(id), fetched_along(c.kernel, tile) < 0 ? "" : "[2]",
                                elements_of(c.kernel.axes, tile)));
  }
  constexpr int rest_of_workspace = 48;
  const auto bytes = static_cast<int>(bytes_of_tiles(c.kernel.axes, c.kernel.instructions, c.kernel.dialect) +
                                      c.scratch_bytes + rest_of_workspace);
  if (on_gpu) {
    lines.emplace_back("};");
    lines.push_back(fmt::format("Shared& shared = fm::launch_memory<Shared>();  // a launch gives it {} bytes", bytes));
  }
  for (std::string& line : lines) c.text.insert(position++, std::move(line));
  return on_gpu ? bytes : 0;
}

void locate_tile(Context& c, Id tile) {
  for (const int axis : staging_axes(c.kernel[tile]))
    c.geometry.locate_in_tile(axis, fetched_along(c.kernel, c.kernel[tile]));
}

bool is_plain_copy(const Kernel& kernel, const Instruction& tile) {
  const Instruction& load = kernel[tile.operands[0]];
  if (kernel.dialect != Dialect::Cuda || load.code != Code::Load || load.width * size_of(load.type) < 4) return false;
  return boost::algorithm::all_of(staging_axes(tile), [&](int axis) {
    const Axis& own = kernel.axes[axis];
    const bool moves_together = axis == load.axis && own.lanes == load.width && own.pitch == 1;
    return (load.varies & group_bit(axis)) != 0 && (own.lanes == 1 || moves_together);
  });
}

void copy_to_tile(Context& c, Id id) {
  const Instruction& tile = c.kernel[id];
  const Instruction& load = c.kernel[tile.operands[0]];
  const bool has_lanes = load.axis >= 0;
  const Loops loops = c.geometry.loops(tile.works_along() & ~(has_lanes ? lane_bit(load.axis) : 0));
  const Expression place = place_in(c.kernel, tile, [&](int axis) { return c.geometry.past_origin(axis, false); });
  const Expression whole = literal(load.width);
  const Expression count = has_lanes ? c.geometry.lanes_left(load.axis).value_or(whole) : whole;
  c.geometry.open(loops, true);
  c.text.line("{}",
              is_in_span(c, tile).guarding(spliced(
                  "fm::copy_to_tile<{}>({}, {}, {});", whole, infix(buffer_of(c, id, Buffer::BeingFilled), "+", place),
                  infix(variable_named(c.names.parameter(load.parameter)), "+", c.index(load.index)),
                  Accesses(c).is_active(load).choosing(count, literal(0)))));
  c.text.close(loops.size());
}

void put_in_tile(Context& c, Id id) {
  const Instruction& tile = c.kernel[id];
  const Instruction& operand = c.kernel[tile.operands[0]];
  // Whole tiles are multiplied, so past the end of their depth they hold zeros, as a load leaves there anyway.
  Varies zeroed = 0;
  for (const int axis : staging_axes(tile)) {
    const Axis& followed = c.kernel.axes[c.kernel.axes[axis].follows[0]];
    const bool is_weighted = followed.role == Axis::Role::Inner && c.kernel.axis_along(Axis::Side::Values) >= 0;
    const bool is_masked = operand.code == Code::Load && (operand.varies & group_bit(axis)) != 0;
    if ((followed.on_matrix_units || is_weighted) && !followed.exact && !is_masked) zeroed |= axis_bits(axis);
  }
  const Expression place = place_in(c.kernel, tile, [&](int axis) { return c.geometry.past_origin(axis); });
  c.text.line("{}", is_in_span(c, tile).guarding(
                        spliced("{} = {};", element_of(buffer_of(c, id, Buffer::BeingFilled), place),
                                c.geometry.in_range(zeroed).choosing(c[tile.operands[0]], c.filler(id)))));
}

void define_tile(Context& c, Id id) {
  const Expression place = place_in(c.kernel, c.kernel[id], [&](int axis) {
    const auto [first, second] = c.kernel.axes[axis].follows;
    const Expression distance = c.geometry.past_origin(first);
    return second < 0 ? distance : infix(distance, "+", c.geometry.past_origin(second));
  });
  c.definitions[id] = {c.in_memory(id, element_of(buffer_of(c, id, Buffer::InUse), place))};
}

Expression view_of(Context& c, Id tile, int depth) {
  const std::span<const Axis> axes = axes_of(c.kernel.axes, c.kernel[tile]);
  const int along_depth = axes[0].follows[0] == depth ? 0 : 1;
  return spliced("fm::TileView<{}, {}, {}>{{{}}}", c.type_of(tile), axes[1 - along_depth].pitch,
                 axes[along_depth].pitch, buffer_of(c, tile, Buffer::InUse));
}

void multiply_tiles(Context& c, Id id) {
  const int depth = c.kernel[id].axis;
  const int rows = c.kernel.axis_along(Axis::Side::Rows);
  std::array tiles{c.inputs[id][0], c.inputs[id][1]};
  if ((c.kernel[tiles[0]].varies & axis_bits(rows)) == 0) std::swap(tiles[0], tiles[1]);
  c.text.line("fm::multiply_tiles<{}, {}>({}, {}, {});", c.kernel.axes[depth].repeat, c.kernel.axes[rows].threads,
              c.names.value(id), view_of(c, tiles[0], depth), view_of(c, tiles[1], depth));
}

}  // namespace fusemat::jit
