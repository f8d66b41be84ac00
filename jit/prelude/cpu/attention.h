// The mean of values weighted by the softmax of scores, a few columns of scores at a time.

// Attention: each lane has a row
template <class T, int Rows, int Columns, int Width, int Threads>
struct Attention {
  alignas(64) T scores[Columns][Rows];
  alignas(64) T sums[Width][Rows] = {}, total[Rows] = {};
  alignas(64) T top[Rows];  // the score that weighs 1

  Attention() { fm::fill(top, fm::lowest_finite<T>()); }
  __device__ T& score(int row, int column) { return scores[column][row]; }
  __device__ T result(int row, int column) const { return sums[column][row] * total[row]; }

  // Turns the scores into weights.
  __device__ void weigh() {
    T raised[Rows];
    int rises = 0;
#pragma omp simd reduction(| : rises)
    for (int row = 0; row < Rows; ++row) {
      T highest = scores[0][row];
      for (int column = 1; column < Columns; ++column) highest = fm::at_least(highest, scores[column][row]);
      raised[row] = highest > top[row] + fm::most_above_top ? highest : top[row];
      rises |= raised[row] != top[row];
    }
    if (rises) raise_top(raised);
    for (int column = 0; column < Columns; ++column) {
#pragma omp simd
      for (int row = 0; row < Rows; ++row) total[row] += scores[column][row] = ::exp(scores[column][row] - top[row]);
    }
  }

  __device__ void raise_top(const T* raised) {
    T factors[Rows];
#pragma omp simd
    for (int row = 0; row < Rows; ++row) {
      total[row] *= factors[row] = ::exp(top[row] - raised[row]);
      top[row] = raised[row];
    }
    for (int column = 0; column < Width; ++column) {
#pragma omp simd
      for (int row = 0; row < Rows; ++row) sums[column][row] *= factors[row];
    }
  }

  template <class Values>
  __device__ void add(Values values) {
    for (int column = 0; column < Width; ++column) {
#pragma omp simd
      for (int row = 0; row < Rows; ++row) {
        T sum = sums[column][row];
        for (int key = 0; key < Columns; ++key) sum = fm::multiply_add(scores[key][row], values.at(column, key), sum);
        sums[column][row] = sum;
      }
    }
  }

  // Leaves in `total` what turns sums into means. A row that has seen no score gets zeros.
  __device__ void finish() {
#pragma omp simd
    for (int row = 0; row < Rows; ++row) total[row] = total[row] == 0 ? 0 : 1 / total[row];
  }
};
