// Tiles on the stack. The side that has the lanes is staged once for a block, and the other goes by a few at a time.

#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/tile_split.hpp"

namespace fusemat::plan {
namespace {

/// So many results of the other side make up for staging that of the lanes.
constexpr std::int64_t staged_for = 512;

/// A tile that has the side of the lanes lies along that, and any other as its operand does.
int deal_tile_on_cpu(TileSplit& tiles, const Instruction& tile) {
  int contiguous = tiles.contiguous_axis(tile);
  for (int index = tile.axis; index < tile.axis + tile.axes; ++index) {
    if (tiles.axis(index).follows[0] == tiles.split.vector_axis) contiguous = index;
  }
  for (int index = tile.axis; index < tile.axis + tile.axes; ++index) {
    const Axis& own = tiles.axis(index);
    const int lanes = tiles.aligned_lanes(own, power_of_two(own.span, vector_lanes));
    tiles.deal(index, 1, static_cast<int>(round_up(own.span, index == contiguous ? lanes : 1)),
               index == contiguous ? lanes : 1);
  }
  return contiguous;
}

}  // namespace

void split_tiles_on_cpu(TileSplit& tiles) {
  const bool folds = tiles.profile.inner >= 0;
  const bool has_few_columns =
      !tiles.slides && tiles.extent(tiles.columns) < std::min<std::int64_t>(vector_lanes, tiles.extent(tiles.rows));
  const int across = tiles.split.vector_axis = folds || has_few_columns ? tiles.rows : tiles.columns;
  const int along = across == tiles.rows ? tiles.columns : tiles.rows;
  // Sixteen vectors of sums, which leaves registers for the operands.
  const int most_lanes = tiles.values >= 0 ? wide_lanes / 2 : wide_lanes * 4 / tiles.widest;
  const int lanes = power_of_two(std::max<std::int64_t>(tiles.extent(across), most_lanes / 4), most_lanes);
  const int points = std::clamp(16 * vector_lanes / (lanes * tiles.accumulator_words), 1, 8);
  tiles.deal(across, 1, along < 0 ? lanes * points : lanes, lanes);
  tiles.deal(along, 1, static_cast<int>(std::min<std::int64_t>(points, tiles.extent(along))));
  tiles.deal(tiles.values, 1, static_cast<int>(std::min<std::int64_t>(tiles.extent(tiles.values), 256)));

  const int looped = tiles.slides && !tiles.slides_along(along) ? across : along;
  if (looped >= 0)
    loop_over(tiles.axis(looped), folds ? tiles.extent(looped) : looped == along ? staged_for : core_elements);
  for (const int index : tiles.profile.outer) {
    const auto restages = [&](const Instruction& tile) {
      return tile.code == Code::Tile && (tile.varies & jit::axis_bits(across)) != 0 &&
             (tile.varies & jit::axis_bits(index)) != 0;
    };
    if (tiles.axis(index).side == Axis::Side::None && std::ranges::none_of(tiles.profile.instructions(), restages))
      loop_over(tiles.axis(index), staged_for / tiles.extent(along));
  }
  tiles.fit_tiles(tuning::longest_sequential_sum,
                  [&](const Instruction& tile) { return deal_tile_on_cpu(tiles, tile); });
}

}  // namespace fusemat::plan
