// Tiles in shared memory. Figures are from an H100, on the workloads in bench/.

#include "/tmp/knob.hpp"
#include "devices/backend.hpp"
#include "plan/schedules/tile_split.hpp"

namespace fusemat::plan {
namespace {

/// The results of one block.
struct TileShape {
  int row_threads, row_points;
  int column_threads, column_points;
  double slowness;  ///< for each result, as a small rectangle reads more from the tiles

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
    return static_cast<std::int64_t>(profile_.rows / t_.extent(t_.rows) /
                                     (profile_.inner < 0 ? t_.extent(t_.columns) : 1));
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
    // Over a long depth it is the staging that counts, and not how many blocks take turns to wait for their first
    // tiles.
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
    if (int k = KNOB("K_SHAPE", 0))
      shapes.insert(shapes.begin(), {k / 1000000, k / 10000 % 100, k / 100 % 100, k % 100, 1});
    for (const TileShape& shape : shapes) {
      take(shape);
      if (t_.fits()) break;
    }
    if (profile_.inner >= 0) spread_columns();
    const int points = t_.axis(t_.columns).tile() * t_.axis(t_.rows).tile() / threads();
    t_.split.resident_blocks =
        KNOB("K_RES", points * t_.accumulator_words > 64
                          ? 2
                          : std::max(1, (t_.axis(t_.columns).looped || t_.on_matrix_units ? 384 : 512) / threads()));
  }

  void take(const TileShape& shape) {
    const int lanes = 16 / t_.widest;
    t_.deal(t_.columns, shape.column_threads, shape.column_points, KNOB("K_YL", column_lanes()));

    if (profile_.inner >= 0) {
      t_.axis(t_.columns).looped = false;
      if (t_.extent(t_.columns) > shape.columns() || t_.values >= 0)
        loop_over(t_.axis(t_.columns), t_.extent(t_.columns));
    }
    // A whole depth leaves the tile of the rows in place while the columns go by.
    const std::int64_t turn = KNOB("K_TURN", t_.on_matrix_units ? (has_unaligned_halves() ? 32 : 64) : 64 / t_.widest);
    const std::int64_t whole = KNOB("K_WHOLE", t_.values >= 0 ? 256 : t_.on_matrix_units ? 2 * turn : 4 * turn);
    const bool is_short = std::ranges::all_of(t_.depths, [&](int depth) { return t_.extent(depth) <= whole; });
    // Packs along the rows need a transposed tile, which does not pay for one turn.
    const bool has_one_turn = is_short && !t_.axis(t_.columns).looped && lies_along_depth(t_.rows);
    t_.deal(t_.rows, shape.row_threads, shape.row_points,
            t_.on_matrix_units ? 1 : KNOB("K_XL", has_one_turn ? 1 : lanes));
    fit(is_short ? whole : turn);
    for (const int depth : t_.depths)
      t_.axis(depth).unrolled = KNOB("K_UN", t_.extent(depth) <= 16 && t_.term_weight <= 2 ? 16 : lanes);
  }

  [[nodiscard]] bool lies_along_depth(int side) const {
    return std::ranges::any_of(profile_.instructions(), [&](const Instruction& tile) {
      return tile.code == Code::Tile && side >= 0 && (tile.varies & jit::axis_bits(side)) != 0 &&
             t_.split.axes[t_.contiguous_axis(tile)].follows[0] != side;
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
        std::min<std::int64_t>(KNOB("K_SPREAD", 16) * t_.target.multiprocessors, 2 * devices::Backend::counter_count);
    if (!columns.looped || profile_.feeds_back || wanted < 2 * blocks) return;
    loop_over(columns, ceil_div(t_.extent(t_.columns), wanted / blocks));
    if (columns.share.literal < t_.extent(t_.columns)) columns.blocks = Axis::Blocks::Grid;
  }

  /// The sums of a thread's rows take as many registers as their scores, or twice as many for half the rows.
  void attention() {
    const int threads = t_.on_matrix_units ? 4 : 8;
    const int lanes = t_.on_matrix_units ? 2 : 16 / t_.widest;
    const std::int64_t pieces = ceil_div(t_.extent(t_.values), 512 / t_.widest);
    const auto width =
        static_cast<int>(round_up(ceil_div(t_.extent(t_.values), pieces), t_.on_matrix_units ? 16 : threads * lanes));
    t_.deal(t_.values, threads, width / threads, lanes);
    TileShape shape = plain_shapes[0];
    // Three blocks take turns at the matrix units, or four with a costly formula for the scores.
    const bool is_costly = t_.result_weight > 16;
    if (t_.on_matrix_units) shape = is_costly ? matrix_shapes[2] : matrix_shapes[3];
    if (int k = KNOB("K_SHAPE", 0)) shape = {k / 1000000, k / 10000 % 100, k / 100 % 100, k % 100, 1};
    const auto has_few_blocks = [&] {
      return profile_.rows / t_.extent(t_.values) < std::int64_t{shape.rows()} * t_.target.multiprocessors;
    };
    while (shape.row_points > 2 && (!suits_thread(shape.points()) || has_few_blocks() ||
                                    shape.row_points * width / threads * t_.widest >
                                        (t_.on_matrix_units && !is_costly ? KNOB("K_AW", 512) : 256)))
      shape.row_points /= 2;
    for (take(shape); !keeps_whole_depth() && shape.columns() > 32; take(shape)) shape.column_points /= 2;
    if (!t_.fits()) take({shape.row_threads, 2, threads, std::max(lanes, 16 / threads), 1});
    const bool has_few_sums = t_.on_matrix_units && width <= 64 && keeps_whole_depth();
    t_.split.resident_blocks = KNOB("K_RES", has_few_sums ? (is_costly ? 4 : 3) : 0);
    // The longest blocks of the whole batch start first, unless those that run together would then share no keys.
    if (t_.axis(t_.columns).causal && batch() / t_.extent(t_.values) <= 2 * t_.target.multiprocessors &&
        KNOB("K_ORD", 1))
      t_.split.slowest_axis = t_.rows;
  }

  [[nodiscard]] bool keeps_whole_depth() const {
    return t_.fits() && std::ranges::none_of(t_.depths, [&](int depth) { return t_.split.axes[depth].looped; });
  }

  /// A thread has neighbours along the axes that windows slide on, and so finds most of each window in registers.
  /// Packs that lie three apart are in different banks.
  void windows() {
    const bool has_rows = t_.slides_along(t_.rows);
    const int lanes = 16 / t_.widest;
    const int points =
        KNOB("K_WP", has_rows || !suits_thread(12 * lanes) ? lanes : (t_.extent(t_.depths[0]) >= 64 ? 5 : 3) * lanes);
    const int across =
        power_of_two(ceil_div(t_.extent(t_.columns), points), has_rows ? KNOB("K_WT", 32) : KNOB("K_WT", 128));
    t_.deal(t_.columns, t_.rows < 0 ? KNOB("K_WT", 128) : across, points, points);
    const int down = !has_rows ? 1 : KNOB("K_WR", t_.slides_along(t_.columns) ? 4 : 8);
    t_.deal(t_.rows, KNOB("K_WB", 128) / across, down, down);
    fit(tuning::longest_sequential_sum);
    auto copies = static_cast<std::int64_t>(KNOB("K_WU", 2048)) / (points * down * std::max(1, t_.term_weight));
    for (auto depth = t_.depths.rbegin(); depth != t_.depths.rend(); ++depth) {
      Axis& own = t_.axis(*depth);
      own.unrolled = own.repeat <= copies ? own.repeat : power_of_two(copies / 2 + 1, KNOB("K_UN", 32));
      copies /= own.unrolled;
    }
    t_.split.resident_blocks = KNOB("K_RES", 0);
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
      const int most = index == loaded && lanes == 1 && !t_.slides ? std::min(left, KNOB("K_TC", 8)) : left;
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
