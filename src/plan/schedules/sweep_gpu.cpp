// On a GPU a warp has a strip of its own, or a few rows of a block's, and keeps its stages in registers. Figures are
// from an H100.

#include "plan/schedules/sweep_tile.hpp"

#include <cmath>

namespace fusemat::plan {
namespace {

using tuning::warp;

struct Shape {
  int lanes, rows, warps;
  int waves = 1;  ///< of blocks, which more would only make shorter
};

class TileModel {
 public:
  TileModel(const Profile& profile, const SweepNeeds& needs, const jit::Target& target, Shape shape)
      : profile_(profile),
        needs_(needs),
        target_(target),
        shape_(shape),
        points_(shape.lanes * shape.rows),
        split_{profile.axes(), needs.lanes_axis} {}

  std::optional<Tile> make() {
    for (Axis& axis : split_.axes) {
      if (axis.role == Axis::Role::Nested) run_in_thread(axis);
    }
    Axis& columns = split_.axes[needs_.lanes_axis];
    columns.lanes = shape_.lanes;
    columns.threads = warp;
    columns.lead_in = static_cast<int>(round_up(columns.lead_in, columns.lanes));
    columns.lead_out = static_cast<int>(round_up(columns.lead_out, columns.lanes));
    if (needs_.exchanged >= 0) {
      split_.axes[needs_.exchanged].lanes = shape_.rows;
      split_.axes[needs_.exchanged].threads = shape_.warps;
    }
    for (const int index : profile_.outer) {
      const Axis& axis = split_.axes[index];
      const int stored = axis.tile() - axis.lead_in - axis.lead_out;
      if (index == needs_.walked) continue;
      if (stored <= 0) return {};
      const auto count = static_cast<double>(ceil_div(profile_.extent(index), stored));
      blocks_ *= count;
      overlap_ *= 1 + count * (axis.lead_in + axis.lead_out) / magnitude(profile_.extent(index));
    }

    const int threads = warp * shape_.warps;
    const double widest_element = 4;  // in words
    if (4 * threads * shape_.lanes * std::min(needs_.most_passed, widest_element * shape_.rows) > jit::exchanged_bytes)
      return {};
    const int most_registers = std::min(255, 65536 / threads);
    // Each quarter of a multiprocessor has registers for whole warps of its own.
    const int warps_each = 512 / static_cast<int>(round_up(std::clamp(registers(), 64, most_registers), 8));
    resident_ = std::max(1, 4 * warps_each / shape_.warps);
    // Holding the compiler to 128 registers takes heat from 1.8 ms to 1.4.
    split_.resident_blocks = std::min(resident_, 65536 / 128 / threads);
    if (needs_.walked >= 0) cut_into_bands();
    const double compile_time = 60 + instructions() * unrolled() / 6 + 20 * needs_.totals;
    const bool fits = registers() <= most_registers && compile_time <= tuning::longest_sweep_compile(target_);
    return Tile{split_, {microseconds(), compile_time}, fits};
  }

 private:
  /// Mostly within a fifth of what the compiler takes.
  [[nodiscard]] int registers() const {
    const double in_use = needs_.walked >= 0 ? 2 + needs_.loaded : 4 + 2 * needs_.loaded;
    return static_cast<int>(20 + (needs_.kept + in_use) * points_ + needs_.row_work / 3);
  }

  [[nodiscard]] bool is_aligned() const {
    return profile_.aligned_lanes(needs_.lanes_axis, shape_.lanes) == shape_.lanes &&
           profile_.extent(needs_.lanes_axis) % 2 == 0;
  }

  /// Of a thread, in one turn.
  [[nodiscard]] double instructions() const {
    const double each_point = needs_.work + (is_aligned() ? 0 : 3 * (needs_.loaded + needs_.stored));
    return each_point * points_ + (needs_.row_work + 2 * needs_.shuffled) * shape_.rows +
           3 * needs_.passed * shape_.lanes + 16;
  }

  [[nodiscard]] int unrolled() const { return needs_.walked >= 0 ? split_.axes[needs_.walked].unrolled : 1; }

  void cut_into_bands() {
    Axis& rows = split_.axes[needs_.walked];
    const double wanted = shape_.waves * resident_ * target_.multiprocessors / blocks_;
    const std::int64_t bands = std::max<std::int64_t>(1, static_cast<std::int64_t>(wanted));
    loop_over(rows,
              std::clamp<std::int64_t>(ceil_div(rows.extent.literal, bands), std::min(32, 8 + 2 * rows.lead_in), 1024));
    blocks_ *= static_cast<double>(ceil_div(rows.extent.literal, rows.share.literal));
    turns_ = magnitude(rows.share.literal + rows.lead_in);
    overlap_ *= turns_ / magnitude(rows.share.literal);
    // Unrolled, a delay line is renamed rather than copied, which gains a tenth where arithmetic is the limit. Where
    // memory is, it loses up to half, as the compiler moves the early loads back to their uses.
    const bool gains = needs_.exchanged < 0 && instructions() <= 400 && computing() > moving();
    rows.unrolled = gains ? 3 : 1;
    // That hides some of the wait, and gains 7 to 27%. Without unrolling, or on rows that are not aligned, it loses.
    rows.prefetched = gains && is_aligned() ? 2 : 0;
  }

  [[nodiscard]] double blocks_in_a_row() const { return std::ceil(blocks_ / target_.multiprocessors); }
  [[nodiscard]] double each_turn() const { return instructions() + (unrolled() == 1 ? needs_.kept * points_ : 0); }

  [[nodiscard]] double computing() const {
    const double threads = blocks_in_a_row() * target_.multiprocessors * shape_.warps * warp;
    return tuning::microseconds_to_compute(threads * turns_ * each_turn(), target_);
  }

  [[nodiscard]] double moving() const {
    return tuning::microseconds_to_move(needs_.traffic(profile_, overlap_), target_);
  }

  /// A turn waits half a microsecond for its loads. The limits overlap, but less well the nearer they are.
  [[nodiscard]] double microseconds() const {
    const double waiting = std::ceil(blocks_in_a_row() / resident_) * turns_ * (0.5 + each_turn() / 1400);
    return tuning::launch_microseconds(target_) +
           std::sqrt(std::hypot(std::pow(computing(), 2), std::pow(std::max(moving(), waiting), 2)));
  }

  const Profile& profile_;
  const SweepNeeds& needs_;
  const jit::Target& target_;
  Shape shape_;
  int points_;  ///< of a thread, in one turn
  Split split_;
  double blocks_ = 1, turns_ = 1;
  double overlap_ = 1;  ///< how often each point is loaded
  int resident_ = 1;
};

}  // namespace

Tile tile_for_gpu(const Profile& profile, const SweepNeeds& needs, const jit::Target& target) {
  std::vector<Shape> shapes;
  for (int lanes = std::min(tuning::swept_lanes, 16 / profile.widest(needs.lanes_axis)); lanes > 0; lanes /= 2) {
    if (needs.exchanged < 0) shapes.push_back({lanes, 1, 1});
    if (needs.exchanged >= 0)
      shapes.insert(shapes.end(), {{lanes, 4, 8}, {lanes, 4, 16}, {lanes, 2, 8}, {lanes, 2, 16}, {lanes, 1, 16}});
  }
  Tile best;
  for (Shape shape : shapes) {
    for (; shape.waves <= (needs.walked >= 0 ? 4 : 1); ++shape.waves) {
      if (std::optional<Tile> tile = TileModel(profile, needs, target, shape).make()) best.consider(std::move(*tile));
    }
  }
  return best;
}

}  // namespace fusemat::plan
