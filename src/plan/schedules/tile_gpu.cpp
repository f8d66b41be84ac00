// Tiles in shared memory. Figures are from an H100, on the workloads in bench/.

#include "devices/backend.hpp"
#include "plan/schedules/tile_split.hpp"

namespace fusemat::plan {
namespace {

/// The results of one block.
struct TileShape {
  int row_threads, row_points;
  int column_threads, column_points;
  double slowness = 1;  ///< for each result, as a small rectangle reads more from the tiles

  [[nodiscard]] int rows() const { return row_threads * row_points; }
  [[nodiscard]] int columns() const { return column_threads * column_points; }
  [[nodiscard]] int points() const { return row_points * column_points; }
};

constexpr std::array plain_shapes{
    TileShape{16, 8, 8, 8, 1},   TileShape{8, 8, 16, 8, 1.02}, TileShape{16, 8, 16, 8, 1.05},
    TileShape{32, 8, 4, 8, 1.1}, TileShape{4, 8, 32, 8, 1.1},  TileShape{16, 4, 8, 8, 1.25},
    TileShape{64, 4, 2, 8, 1.4}, TileShape{4, 4, 32, 8, 1.4},  TileShape{16, 4, 16, 4, 1.5},
    TileShape{64, 4, 2, 4, 1.7}, TileShape{2, 4, 64, 4, 1.7},  TileShape{8, 4, 8, 4, 1.8},
    TileShape{8, 2, 4, 4, 3},    TileShape{16, 2, 8, 2, 3.5},  TileShape{16, 1, 8, 1, 6}};

/// The instructions lay out their results so: a warp has eight rows, and each of four threads two columns, of a square.
constexpr std::array matrix_shapes{TileShape{32, 4, 4, 32, 1},   TileShape{32, 4, 4, 16, 1.15},
                                   TileShape{32, 2, 4, 16, 1.5}, TileShape{32, 4, 4, 8, 1.5},
                                   TileShape{32, 2, 4, 8, 2},    TileShape{8, 2, 4, 16, 2.5},
                                   TileShape{32, 2, 4, 4, 3}};

class GpuTiles {
 public:
  explicit GpuTiles(TileSplit& tiles) : t_(tiles), profile_(tiles.profile) {}

  void split() {
    t_.split.vector_axis = t_.columns;
    if (t_.values >= 0) return attention();
    t_.slides ? windows() : product();
  }

 private:
  [[nodiscard]] int threads() const {
    return t_.split.axes[t_.columns].threads * (t_.rows < 0 ? 1 : t_.split.axes[t_.rows].threads);
  }
  [[nodiscard]] std::int64_t batch() const {
    return profile_.rows / t_.extent(t_.rows) / t_.extent(profile_.inner < 0 ? t_.columns : t_.values);
  }

  [[nodiscard]] bool suits_thread(int points) const {
    const int weight = t_.result_weight + (t_.on_matrix_units ? 0 : 4 * t_.term_weight);
    return points * t_.accumulator_words <= (t_.on_matrix_units ? 128 : 64) &&
           points * weight <= tuning::most_unrolled_code;
  }

  [[nodiscard]] int column_lanes() const {
    if (t_.on_matrix_units) return 2;
    return profile_.inner >= 0 ? 16 / t_.widest
                               : profile_.aligned_lanes(t_.columns, 16 / t_.widest, /*stores_only=*/true);
  }

  /// That of the busiest multiprocessor.
  [[nodiscard]] double time_of(const TileShape& shape) const {
    const std::int64_t along = ceil_div(t_.extent(t_.columns), shape.columns());
    const std::int64_t across = batch() * ceil_div(t_.extent(t_.rows), shape.rows());
    const std::int64_t turns = profile_.feeds_back ? along * ceil_div(across, t_.target.multiprocessors)
                                                   : ceil_div(along * across, t_.target.multiprocessors);
    double slowness = shape.slowness;
    // Over a long depth it is the staging that counts, and not the wait for the first tiles.
    if (t_.extent(t_.depths.front()) >= 256 && shape.rows() == shape.columns()) slowness *= 0.9;
    // Short pieces of rows that are not aligned leave many sectors half written.
    if (column_lanes() == 1 && profile_.inner < 0) slowness *= 1 + 4.0 / shape.column_threads;
    return static_cast<double>(turns) * shape.rows() * shape.columns() * slowness;
  }

  void product() {
    std::vector<TileShape> shapes(plain_shapes.begin(), plain_shapes.end());
    if (t_.on_matrix_units) shapes.assign(matrix_shapes.begin(), matrix_shapes.end());
    const TileShape smallest = shapes.back();
    std::erase_if(shapes, [&](const TileShape& shape) { return !suits_thread(shape.points()); });
    std::ranges::stable_sort(shapes, {}, [&](const TileShape& shape) { return time_of(shape); });
    shapes.push_back(smallest);
    for (const TileShape& shape : shapes) {
      take(shape);
      if (t_.fits()) break;
    }
    if (profile_.inner >= 0) spread_columns();
    const int points = t_.axis(t_.columns).tile() * t_.axis(t_.rows).tile() / threads();
    // A fold that goes by would spill in 128 registers: a Gaussian kernel's sums take 5,966 us, against 5,353 in 168.
    const int resident_threads = t_.axis(t_.columns).looped || t_.on_matrix_units ? 384 : 512;
    t_.split.resident_blocks = points * t_.accumulator_words > 64 ? 2 : std::max(1, resident_threads / threads());
  }

  void take(const TileShape& shape) {
    const int lanes = 16 / t_.widest;
    t_.deal(t_.columns, shape.column_threads, shape.column_points, column_lanes());

    if (profile_.inner >= 0) {
      t_.axis(t_.columns).looped = false;
      if (t_.extent(t_.columns) > shape.columns() || t_.values >= 0)
        loop_over(t_.axis(t_.columns), t_.extent(t_.columns));
    }
    // A whole depth leaves the tile of the rows in place while the columns go by.
    const std::int64_t turn = 64 / (t_.on_matrix_units ? 1 + int{has_unaligned_halves()} : t_.widest);
    const std::int64_t whole = t_.values >= 0 ? 256 : turn * (t_.on_matrix_units ? 2 : 4);
    const bool is_short = std::ranges::all_of(t_.depths, [&](int depth) { return t_.extent(depth) <= whole; });
    // Packs along the rows need a transposed tile, which does not pay for one turn.
    const bool has_one_turn = is_short && !t_.axis(t_.columns).looped && has_packs_along_depth(t_.rows);
    t_.deal(t_.rows, shape.row_threads, shape.row_points, t_.on_matrix_units || has_one_turn ? 1 : lanes);
    fit(is_short ? whole : turn);
    for (const int depth : t_.depths)
      t_.axis(depth).unrolled = t_.term_weight <= 2 && t_.values < 0 && t_.extent(depth) <= 16 ? 16 : lanes;
  }

  [[nodiscard]] bool has_packs_along_depth(int side) const {
    return std::ranges::any_of(profile_.instructions(), [&](const Instruction& tile) {
      return tile.code == Code::Tile && side >= 0 && (tile.varies & jit::axis_bits(side)) != 0 &&
             t_.split.axes[t_.contiguous_axis(tile)].follows[0] != side &&
             profile_.aligned_lanes(t_.contiguous_axis(tile), 2) > 1;
    });
  }

  /// Whether a tile of 16-bit floats is loaded one element at a time, each of which waits in a register.
  [[nodiscard]] bool has_unaligned_halves() const {
    return std::ranges::any_of(profile_.instructions(), [&](const Instruction& tile) {
      return tile.code == Code::Tile && is_half(tile.type) && profile_.aligned_lanes(t_.contiguous_axis(tile), 2) == 1;
    });
  }

  /// Several blocks share each row of a fold, if that fills the device more evenly.
  void spread_columns() {
    Axis& columns = t_.axis(t_.columns);
    const std::int64_t blocks = batch() * ceil_div(t_.extent(t_.rows), t_.axis(t_.rows).tile());
    const std::int64_t wanted =
        std::min<std::int64_t>(16 * t_.target.multiprocessors, 2 * devices::Backend::counter_count);
    if (!columns.looped || profile_.feeds_back || wanted < 2 * blocks) return;
    loop_over(columns, ceil_div(t_.extent(t_.columns), wanted / blocks));
    if (columns.share.literal < t_.extent(t_.columns)) columns.blocks = Axis::Blocks::Grid;
  }

  /// A head that is too wide for the registers is cut into pieces, each of which computes the scores.
  void attention() {
    const int threads = t_.on_matrix_units ? 4 : 8;
    const int lanes = t_.on_matrix_units ? 2 : 16 / t_.widest;
    const std::int64_t pieces = ceil_div(t_.extent(t_.values), 512 / t_.widest);
    const auto width =
        static_cast<int>(round_up(ceil_div(t_.extent(t_.values), pieces), t_.on_matrix_units ? 16 : threads * lanes));
    t_.deal(t_.values, threads, width / threads, lanes);

    // Three blocks take turns at the matrix units, or four with a costly formula for the scores.
    const bool is_costly = t_.result_weight > 16;
    const TileShape for_halves = is_costly ? TileShape{32, 2, threads, 16} : TileShape{32, 4, threads, 8};
    TileShape shape = t_.on_matrix_units ? for_halves : TileShape{16, 8, threads, 8};
    const auto has_few_blocks = [&] {
      return batch() * t_.extent(t_.rows) < std::int64_t{shape.rows()} * t_.target.multiprocessors;
    };
    while (shape.row_points > 2 &&
           (!suits_thread(shape.points()) || has_few_blocks() ||
            shape.row_points * width / threads * t_.widest > (t_.on_matrix_units && !is_costly ? 512 : 256)))
      shape.row_points /= 2;
    for (take(shape); !keeps_whole_depth() && shape.columns() > 32; take(shape)) shape.column_points /= 2;
    if (!t_.fits()) take({shape.row_threads, 2, threads, std::max(lanes, 16 / threads), 1});
    const bool has_few_sums = t_.on_matrix_units && width <= 64 && keeps_whole_depth();
    if (has_few_sums) t_.split.resident_blocks = is_costly && !has_unaligned_halves() ? 4 : 3;
    // The longest blocks of the whole batch start first, unless those that run together would then share no keys.
    t_.axis(t_.rows).backwards = t_.axis(t_.columns).causal;
    if (t_.axis(t_.columns).causal && batch() <= 2 * t_.target.multiprocessors) t_.split.slowest_axis = t_.rows;
  }

  [[nodiscard]] bool keeps_whole_depth() const {
    return t_.fits() && std::ranges::none_of(t_.depths, [&](int depth) { return t_.split.axes[depth].looped; });
  }

  /// A thread has neighbours along the axes that windows slide on, and so finds most of each window in registers.
  /// Packs that lie three or five apart are in different banks. 255 taps take 1,178 us with three packs and 16 taps
  /// unrolled, and 714 with five and 32.
  void windows() {
    constexpr int unrolled_terms = 2048;
    const bool has_rows = t_.slides_along(t_.rows);
    const int lanes = 16 / t_.widest;
    const int points = has_rows || !suits_thread(12 * lanes) ? lanes : (t_.extent(t_.depths[0]) >= 64 ? 5 : 3) * lanes;
    const int across = power_of_two(ceil_div(t_.extent(t_.columns), points), has_rows ? 32 : 128);
    t_.deal(t_.columns, t_.rows < 0 ? 128 : across, points, points);
    const int down = !has_rows ? 1 : t_.slides_along(t_.columns) ? 4 : 8;
    t_.deal(t_.rows, 128 / across, down, down);
    fit(tuning::longest_sequential_sum);
    auto copies = std::int64_t{unrolled_terms} / (points * down * std::max(1, t_.term_weight));
    for (auto depth = t_.depths.rbegin(); depth != t_.depths.rend(); ++depth) {
      Axis& own = t_.axis(*depth);
      own.unrolled = own.repeat <= copies ? own.repeat : power_of_two(copies / 2 + 1, 32);
      copies /= own.unrolled;
    }
  }

  void fit(std::int64_t longest) {
    t_.fit_tiles(longest, [&](const Instruction& tile) { return deal_tile(tile); });
  }

  /// Neighbouring threads load neighbouring elements. The tile lies as its operand does, unless threads take packs of
  /// it along another axis.
  int deal_tile(const Instruction& tile) {
    const int loaded = t_.contiguous_axis(tile);
    int contiguous = loaded;
    for (int index = tile.axis; index < tile.axis + tile.axes && !t_.on_matrix_units; ++index) {
      const Axis& followed = t_.axis(t_.axis(index).follows[0]);
      const bool is_chosen = contiguous != loaded && t_.axis(contiguous).follows[0] == t_.values;
      if (followed.lanes > 1 && !is_chosen && (followed.side != Axis::Side::Rows || !t_.slides)) contiguous = index;
    }
    std::vector<int> order{loaded};
    for (int index = tile.axis + tile.axes - 1; index >= tile.axis; --index) {
      if (index != loaded) order.push_back(index);
    }
    int left = threads();
    for (const int index : order) {
      Axis& own = t_.axis(index);
      const bool has_packs = index == loaded && loaded == contiguous;
      const int lanes =
          has_packs ? profile_.aligned_lanes(index, t_.aligned_lanes(own, std::max(1, 16 / size_of(tile.type)))) : 1;
      // Eight that transpose read a whole sector, and write to eight banks.
      const int most = index == loaded && lanes == 1 && !t_.slides ? std::min(left, 8) : left;
      const int taken = index == order.back() ? left : power_of_two(ceil_div(own.span, lanes) * 2 / 3 + 1, most);
      own.thread_stride = threads() / left;
      t_.deal(index, taken, static_cast<int>(round_up(ceil_div(own.span, taken), lanes)), lanes);
      left /= taken;
    }
    return contiguous;
  }

  TileSplit& t_;
  const Profile& profile_;
};

}  // namespace

void split_tiles_on_gpu(TileSplit& tiles) { GpuTiles(tiles).split(); }

}  // namespace fusemat::plan
