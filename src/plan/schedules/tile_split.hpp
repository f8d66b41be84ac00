#pragma once

// What the splits of tiled kernels have in common.

#include <functional>

#include "plan/schedules/split.hpp"

namespace fusemat::plan {

/// A split in the making.
struct TileSplit {
  TileSplit(const Profile& profile, const jit::Target& target);

  const Profile& profile;
  const jit::Target& target;
  Split split{profile.axes()};
  int rows, columns, values;  ///< the axes on those sides, or -1
  std::vector<int> depths;
  bool slides = false;  ///< windows, rather than rows and columns, share the operands
  bool on_matrix_units = false;
  int accumulator_words = 0;  ///< for each result
  int widest = 4;             ///< of the accumulators, in bytes
  int term_weight = 0;        ///< the cost of one term of all products
  int result_weight = 0;      ///< and of what follows them

  Axis& axis(int index) { return split.axes[index]; }
  [[nodiscard]] std::int64_t extent(int index) const { return index < 0 ? 1 : profile.extent(index); }
  [[nodiscard]] bool slides_along(int index) const;
  /// The staging axis of `tile` along which its operand lies in memory, or else its last.
  [[nodiscard]] int contiguous_axis(const Instruction& tile) const;

  /// Gives a thread `points` along `index`, `lanes` of them together.
  void deal(int index, int threads, int points, int lanes = 1);
  /// Gives the depths turns of up to `longest`, or as much shorter as makes the tiles fit, and lays those out.
  /// `deal_tile` gets each with the spans of its axes, and returns the one that lies contiguously in it.
  void fit_tiles(std::int64_t longest, const std::function<int(const Instruction&)>& deal_tile);
  [[nodiscard]] bool fits() const;
  /// The most lanes, up to `limit`, at a multiple of which every tile along `staging` starts.
  [[nodiscard]] int aligned_lanes(const Axis& staging, int limit) const;

 private:
  void weigh_instructions(jit::Varies along_depth);
  void lay_out(const Instruction& tile, const std::function<int(const Instruction&)>& deal_tile);
};

void split_tiles_on_gpu(TileSplit& tiles);
void split_tiles_on_cpu(TileSplit& tiles);

}  // namespace fusemat::plan
