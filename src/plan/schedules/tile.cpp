#include "plan/schedules/tile.hpp"

#include <numeric>

#include "jit/tiles.hpp"
#include "plan/lower/staging.hpp"
#include "plan/schedules/tile_split.hpp"

namespace fusemat::plan {
namespace {

TileSplit dealt_out(const Profile& profile, const jit::Target& target) {
  TileSplit tiles(profile, target);
  target.is_gpu() ? split_tiles_on_gpu(tiles) : split_tiles_on_cpu(tiles);
  return tiles;
}

}  // namespace

void TileSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  elements.uses_tiles = true;
  std::visit([&](const auto& schedule) { schedule.lower(elements, outputs); }, around);
}

std::optional<Builder> TileSchedule::staged(const Builder& lowered, const jit::Target& target) {
  std::optional<Builder> builder = stage_operands(lowered, target);
  if (!builder || builder->kernel.axis_along(Axis::Side::Values) >= 0) return builder;
  return dealt_out(Profile(*builder), target).fits() ? std::move(builder) : std::nullopt;
}

Split TileSchedule::split(const Profile& profile, const jit::Target& target) {
  return dealt_out(profile, target).split;
}

TileSplit::TileSplit(const Profile& profile, const jit::Target& target)
    : profile(profile),
      target(target),
      rows(profile.kernel().axis_along(Axis::Side::Rows)),
      columns(profile.kernel().axis_along(Axis::Side::Columns)),
      values(profile.kernel().axis_along(Axis::Side::Values)) {
  jit::Varies along_depth = 0;
  for (int index = 0; index < std::ssize(split.axes); ++index) {
    Axis& own = axis(index);
    if (own.side == Axis::Side::Depth) {
      depths.push_back(index);
      along_depth |= jit::axis_bits(index);
    } else if (own.role == Axis::Role::Nested) {
      run_in_thread(own);
    }
    slides = slides || own.follows[1] >= 0;
    on_matrix_units = on_matrix_units || own.on_matrix_units;
  }
  slides = rows < 0 || (slides && profile.inner < 0 && !on_matrix_units);
  weigh_instructions(along_depth);
}

void TileSplit::weigh_instructions(jit::Varies along_depth) {
  for (const Instruction& own : profile.instructions()) {
    if (own.code == Code::Attend) widest = std::max(widest, size_of(own.type));
    const bool is_everywhere = (own.varies & jit::axis_bits(columns)) != 0 && own.code != Code::Tile &&
                               (rows < 0 || (own.varies & jit::axis_bits(rows)) != 0);
    if (is_everywhere) ((own.varies & along_depth) != 0 ? term_weight : result_weight) += cost_of(own);
    if (own.code != Code::Reduce || axis(own.axis).side != Axis::Side::Depth) continue;
    const int bytes = size_of(profile.instructions()[own.operands[0]].type);
    const bool has_three = own.fold == Fold::Sum && is_inexact(own.type) && !axis(own.axis).sequential;
    accumulator_words += (bytes + 3) / 4 * (has_three ? 3 : 1) + (finds_position(own.fold) ? 1 : 0);
    widest = std::max(widest, bytes);
  }
  accumulator_words = std::max(accumulator_words, widest / 4);
}

bool TileSplit::slides_along(int index) const {
  return std::ranges::any_of(split.axes,
                             [&](const Axis& own) { return own.follows[0] == index && own.follows[1] >= 0; });
}

int TileSplit::contiguous_axis(const Instruction& tile) const {
  for (int index = tile.axis + tile.axes - 1; index >= tile.axis; --index) {
    const auto is_along = [&](const Instruction& load) {
      return load.code == Code::Load && profile.is_contiguous(load, index);
    };
    if (std::ranges::any_of(profile.instructions(), is_along)) return index;
  }
  return tile.axis + tile.axes - 1;
}

void TileSplit::deal(int index, int threads, int points, int lanes) {
  if (index < 0) return;
  Axis& own = axis(index);
  own.threads = threads;
  own.lanes = std::min(lanes, points);
  own.repeat = static_cast<int>(ceil_div(points, own.lanes));
}

void TileSplit::fit_tiles(std::int64_t longest, const std::function<int(const Instruction&)>& deal_tile) {
  for (;; longest = power_of_two(longest, 1024) / 2) {
    for (const Instruction& product : profile.instructions()) {
      if (product.code != Code::Reduce || axis(product.axis).side != Axis::Side::Depth) continue;
      for (int index = product.axis; index < product.axis + product.axes; ++index) {
        Axis& depth = axis(index);
        const std::int64_t turn = index == product.axis ? std::min(extent(index), longest) : extent(index);
        depth.repeat = static_cast<int>(round_up(turn, depth.on_matrix_units ? 16 : 1));
        depth.looped = false;
        if (depth.repeat < extent(index)) loop_over(depth, extent(index));
      }
    }
    for (const Instruction& tile : profile.instructions()) {
      if (tile.code == Code::Tile) lay_out(tile, deal_tile);
    }
    if (fits() || longest <= 2) return;
  }
}

bool TileSplit::fits() const {
  const bool shows_weights = values >= 0 && target.is_gpu() && !split.axes[columns].on_matrix_units;
  return jit::bytes_of_tiles(split.axes, profile.instructions(), target.dialect) +
             (shows_weights ? jit::bytes_of_weights(split.axes[rows], split.axes[columns], widest) : 0) <=
         target.tile_bytes();
}

int TileSplit::aligned_lanes(const Axis& staging, int limit) const {
  for (const int followed : staging.follows) {
    if (followed >= 0 && split.axes[followed].tile() < extent(followed))
      limit = std::gcd(limit, split.axes[followed].tile());
  }
  return limit;
}

void TileSplit::lay_out(const Instruction& tile, const std::function<int(const Instruction&)>& deal_tile) {
  for (int index = tile.axis; index < tile.axis + tile.axes; ++index) {
    const auto [first, second] = axis(index).follows;
    axis(index).span = axis(first).tile() + (second < 0 ? 0 : axis(second).tile() - 1);
  }
  const int contiguous = deal_tile(tile);
  for (int index = tile.axis; index < tile.axis + tile.axes; ++index)
    axis(index).span = static_cast<int>(round_up(axis(index).span, axis(index).lanes));

  // Lines of an odd number of 16 bytes start in different banks.
  const int unit = std::max(1, 16 / size_of(tile.type));
  int pitch = static_cast<int>(ceil_div(axis(contiguous).span, unit) | (target.is_gpu() ? 1 : 0)) * unit;
  for (int index = tile.axis + tile.axes - 1; index >= tile.axis; --index)
    axis(index).pitch = index == contiguous ? 1 : std::exchange(pitch, pitch * axis(index).span);
}

}  // namespace fusemat::plan
