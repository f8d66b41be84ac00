// The mean of values weighted by the softmax of scores, a few columns of scores at a time.

// Attention: a thread's part. `Threads` neighbours share each of its rows, of scores and of results alike.
template <class T, int Rows, int Columns, int Width, int Threads>
struct Attention {
  T scores[Rows][Columns];
  T sums[Rows][Width] = {}, total[Rows] = {};
  T top[Rows];      // the score that weighs 1
  T awkward_scale;  // one that would change the order of the scores, or their range; otherwise 1
  T slope, margin;  // of an exponent against a score; and by how much a score may pass the top

  __device__ explicit Attention(T scale = 1) {
    const bool is_plain = scale > T(0x1p-30) && scale < T(0x1p30);
    awkward_scale = is_plain ? 1 : scale;
    slope = (is_plain ? scale : 1) * T(sizeof(T) == 4 ? 1.44269504f : 1);
    margin = fm::most_above_top / (is_plain ? scale : 1);
    fm::fill(top, fm::lowest_finite<T>());
  }
  __device__ T& score(int row, int column) { return scores[row][column]; }
  __device__ T result(int row, int column) const { return sums[row][column] * total[row]; }

  __device__ void apply_awkward_scale() {
    if (awkward_scale == 1) return;
#pragma unroll
    for (int k = 0; k < Rows * Columns; ++k) scores[k / Columns][k % Columns] *= awkward_scale;
  }

  __device__ static T weight(T exponent) {
    if constexpr (sizeof(T) == 4) {
      return fm::fast_exp2(exponent);
    } else {
      return ::exp(exponent);
    }
  }

  // Turns the scores into weights.
  __device__ void weigh() {
    T highest[Rows], offset[Rows];
    bool is_unusual = false;
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      highest[row] = scores[row][0];
#pragma unroll
      for (int column = 1; column < Columns; ++column) highest[row] = fm::maximum(highest[row], scores[row][column]);
      offset[row] = -slope * top[row];
      is_unusual |= (highest[row] > top[row] + margin) | is_far(offset[row]);
    }
    if (__ballot_sync(~0u, is_unusual) != 0) {
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        offset[row] = raise_top(row, fm::across_warp<fm::Max, Threads, 1>(highest[row]));
    }
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      T added = scores[row][0] = weight(fm::multiply_add(scores[row][0], slope, offset[row]));
#pragma unroll
      for (int column = 1; column < Columns; ++column)
        added += scores[row][column] = weight(fm::multiply_add(scores[row][column], slope, offset[row]));
      total[row] += added;
    }
  }

  // Whether the rounding of an offset would show in the weights.
  __device__ static bool is_far(T offset) { return !(fm::abs(offset) < 64); }

  // Returns the offset for the exponents of this turn. A top that is far is taken from the scores themselves.
  __device__ T raise_top(int row, T highest) {
    const T old = top[row];
    if (highest > old + margin) top[row] = highest;
    const T factor = weight(slope * (old - top[row])), offset = -slope * top[row];
    total[row] *= factor;
#pragma unroll
    for (int column = 0; column < Width; ++column) sums[row][column] *= factor;
#pragma unroll
    for (int column = 0; column < Columns; ++column) scores[row][column] -= is_far(offset) ? top[row] : 0;
    return is_far(offset) ? 0 : offset;
  }

  // Adds 16-bit values, whose weights lie in the threads just as the matrix units take them.
  template <class Half, int SidePitch, int DepthPitch>
  __device__ void add(fm::TileView<Half, SidePitch, DepthPitch> values) {
#pragma unroll
    for (int column = 0; column < Columns; column += 4) {
      u32 squares[Rows / 2][4];
#pragma unroll
      for (int k = 0; k < 2 * Rows; ++k) {
        const T* const pair = &scores[k / 4 * 2 + k % 2][column + (k & 2)];
        squares[k / 4][k % 4] = fm::rounded_pair<Half>(pair[0], pair[1]);
      }
      fm::multiply_by_tile<Width / 2>(squares, values, 4 * column,
                                      [&](int row, int square) { return &sums[row][2 * square]; });
    }
  }

  // Adds other values. The threads of a row show each other the weights of `Lanes` columns at a time.
  template <int Lanes, class Values, class Shared>
  __device__ void add(Values values, Shared& shared) {
    constexpr int pitch = 32 / Threads * Rows + 16 / sizeof(T);
    const int thread = threadIdx.x % Threads;
    T* const weights = reinterpret_cast<T*>(shared.scratch) + threadIdx.x / 32 * Lanes * Threads * pitch +
                       threadIdx.x % 32 / Threads * Rows;
#pragma unroll
    for (int first = 0; first < Columns; first += Lanes) {
      __syncwarp();
#pragma unroll
      for (int k = 0; k < Lanes * Rows; ++k)
        weights[(k / Rows * Threads + thread) * pitch + k % Rows] = scores[k % Rows][first + k / Rows];
      __syncwarp();
#pragma unroll 2
      for (int other = 0; other < Threads; ++other) {
#pragma unroll
        for (int k = 0; k < Lanes * Rows; ++k) {
          const int lane = k / Rows, row = k % Rows;
          const T weight = weights[(lane * Threads + other) * pitch + row];
#pragma unroll
          for (int column = 0; column < Width; ++column) {
            const T value = values.at((column / Lanes * Threads + thread) * Lanes + column % Lanes,
                                      first * Threads + other * Lanes + lane);
            sums[row][column] = fm::multiply_add(weight, value, sums[row][column]);
          }
        }
      }
    }
  }

  // Leaves in `total` what turns sums into means. A row that has seen no score gets zeros.
  __device__ void finish() {
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const T all = fm::across_warp<fm::Sum, Threads, 1>(total[row]);
      total[row] = all == 0 ? 0 : 1 / all;
    }
  }
};
