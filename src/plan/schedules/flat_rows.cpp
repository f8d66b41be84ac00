#include "plan/schedules/flat_rows.hpp"

#include <numeric>

namespace fusemat::plan {
namespace {

using tuning::short_row;

/// Any longer a row keeps its threads busy as it is: bytes in rows of 37 go 1.8 times as fast flat, and in rows of 1021
/// 1.5 times as slowly.
constexpr std::int64_t odd_row = 128;
/// Index arithmetic no longer shows against so much.
constexpr int most_flat_weight = 128;

/// Whether every store takes the outer axes from `first` on in row-major order, with no gaps.
bool stores_densely(const Builder& builder, int first) {
  std::int64_t stride = 1;
  for (int axis = builder.kernel.last_outer_axis(); axis >= first; stride *= builder.extent(axis--)) {
    const auto has_gaps = [&](const Instruction& store) {
      return store.code == Code::Store &&
             (store.guard != no_id || stride_of(store.index, builder.find(Code::Coord, axis)) != stride);
    };
    if (builder.kernel.axes[axis].ends_late() || std::ranges::any_of(builder.kernel.instructions, has_gaps))
      return false;
  }
  return true;
}

/// The first of the last outer axes that together make a short row, or else the last.
int first_of_row(const Builder& builder) {
  int first = builder.kernel.last_outer_axis();
  for (std::int64_t row = builder.extent(first); first > 1 && stores_densely(builder, first - 2); --first) {
    row *= builder.extent(first - 1);
    if (row > short_row) break;
  }
  return first;
}

Builder merged_with_rows(const Builder& builder, int rows, std::int64_t length) {
  const int last = builder.kernel.last_outer_axis();
  std::vector<Axis> axes = builder.kernel.axes;
  axes[rows].extent.literal *= length;
  axes[rows].period = length <= short_row ? static_cast<int>(length) : 0;
  axes.erase(axes.begin() + rows + 1, axes.begin() + last + 1);
  std::vector<int> new_axis;
  new_axis.reserve(builder.kernel.axes.size());
  for (int axis = 0; axis < builder.kernel.axis_count(); ++axis)
    new_axis.push_back(axis - std::clamp(axis - rows, 0, last - rows));
  return rebuild(builder, axes, new_axis);
}

}  // namespace

Builder flatten_rows(Builder builder) {
  const int last = builder.kernel.last_outer_axis();
  if (last < 1 || builder.kernel.sweep || builder.kernel.inner_axis() >= 0 || !stores_densely(builder, last))
    return builder;
  const Profile profile(builder);
  const int first = first_of_row(builder);
  const auto length =
      static_cast<std::int64_t>(profile.points(~jit::Varies{0} << 2 * first & (jit::group_bit(last + 1) - 1)));
  const bool is_transposed = std::min(profile.fastest, profile.crossed < 0 ? last : profile.crossed) < first - 1;
  if (is_transposed || profile.scatters || profile.weight > most_flat_weight) return builder;

  const int stored_bytes = profile.aligned_lanes(last, 16, /*stores_only=*/true) * profile.widest(last);
  if (stores_densely(builder, first - 1)) {
    const bool is_odd = length <= odd_row && profile.crossed < 0 && stored_bytes < 8;
    if (length <= short_row || is_odd) return merged_with_rows(builder, first - 1, length);
  } else if (profile.crossed >= 0 && length <= short_row) {  // some of the columns of a join
    builder.kernel.axes[last].period = static_cast<int>(length);
    return rebuild(builder, builder.kernel.axes);
  }
  return builder;
}

void split_flat_rows(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  const int index = profile.outer.front();
  Axis& flat = gpu.axis(index);
  const int element = profile.widest(index);
  const int aligned = profile.aligned_lanes(index, 16 / element, /*stores_only=*/true);
  flat.lanes = std::min(aligned, gpu.full_lanes(index));
  // If a thread can take whole rows, it need not divide to find its places, nor test for the parts of a join.
  for (int width = aligned; width * element >= (element < 4 ? 4 : 8) && gpu.unrolls; width /= 2) {
    const int whole_rows = std::lcm(width, flat.period);
    if (whole_rows * element > tuning::run_bytes) continue;
    flat.lanes = whole_rows;
    break;
  }
  const int repeat = gpu.unrolls ? static_cast<int>(ceil_div(profile.gathers ? 32 : 16, flat.lanes * element)) : 1;
  gpu.axis(gpu.tiles(index) >= std::int64_t{repeat} * warp ? index : profile.outer.back()).repeat = repeat;
  gpu.split.vector_axis = index;
  gpu.deal_threads(block_threads);
}

}  // namespace fusemat::plan
