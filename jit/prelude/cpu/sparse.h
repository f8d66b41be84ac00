// The pieces of common/sparse.h on the CPU.

// for_each_row_part: calls `add_up(first, last, to)` for each row's entries in a piece
template <class Value, class T, class Index, class AddUp>
__device__ inline void for_each_row_part(const fm::SparseProduct<Value, T, Index>& product, i64 piece, AddUp add_up) {
  i64 first = piece * product.piece_length;
  const i64 last = fm::minimum(first + product.piece_length, product.entries), width = product.width;
  const Index* row_end = product.row_starts + product.rows_before[first / 32] + 1;
  T* to = product.result + product.rows_before[first / 32] * width;
  for (; first < last && *row_end <= last; first = *row_end++, to += width) add_up(first, *row_end, to);
  add_up(first, last, product.carries + piece * width);
}

// run_of_terms: the sum of some entries times `Lanes` columns of `dense`, one after another
template <int Lanes, class Value, class T, class Index>
__device__ inline fm::Pack<T, Lanes> run_of_terms(const fm::SparseProduct<Value, T, Index>& product, const T* dense,
                                                  i64 width, i64 entry, i64 last) {
  fm::Pack<T, Lanes> run{};
  for (; entry < last; ++entry) {
    const T value = fm::cast<T>(product.values[entry]);
    const T* const row = dense + product.columns[entry] * width;
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) run[lane] = fm::add(run[lane], fm::multiply(value, row[lane]));
    if constexpr (Lanes == 1) asm volatile("");  // or the compiler vectorises along the entries, at a loss
  }
  return run;
}

// matrix_piece: takes `Lanes` columns at a time, of which the last may overlap. A long row is added up in runs of 32.
template <int Lanes, class Value, class T, class Index>
__device__ inline void matrix_piece(const fm::SparseProduct<Value, T, Index> product, i64 piece) {
  const i64 width = Lanes == 1 ? 1 : product.width;
  for (i64 wanted = 0; wanted < width; wanted += Lanes) {
    const i64 column = fm::minimum(wanted, width - Lanes);
    fm::for_each_row_part(product, piece, [&](i64 entry, i64 last, T* to) __attribute__((always_inline)) {
      auto& total = *reinterpret_cast<fm::Pack<T, Lanes>*>(to + column);
      if (__builtin_expect(last - entry <= 32, 1)) {
        total = fm::run_of_terms<Lanes>(product, product.dense + column, width, entry, last);
        return;
      }
      fm::Pack<T, Lanes> sums{};
      for (; entry < last; entry += 32) {
        const auto run =
            fm::run_of_terms<Lanes>(product, product.dense + column, width, entry, fm::minimum(entry + 32, last));
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) sums[lane] = fm::add(sums[lane], run[lane]);
      }
      total = sums;
    });
  }
}

// has_even_short_rows: whether a piece's rows are so alike that the processor foresees where each ends
template <class Value, class T, class Index>
__device__ inline bool has_even_short_rows(const fm::SparseProduct<Value, T, Index>& product, i64 piece) {
  const i64 first = piece * product.piece_length, last = fm::minimum(first + product.piece_length, product.entries);
  const Index* const starts = product.row_starts + product.rows_before[first / 32];
  const int rows = product.rows_before[last / 32] - product.rows_before[first / 32];
  int changes = 0;
#pragma omp simd reduction(+ : changes)
  for (int row = 1; row < rows; ++row) changes += starts[row + 1] - starts[row] != starts[row] - starts[row - 1];
  return 16 * rows > last - first && 5 * changes < rows;
}

// vector_piece: for real numbers. It finds all the terms first, so that a row of up to 32 is added with no branch.
template <int Longest, class Value, class T, class Index>
__device__ inline void vector_piece(const fm::SparseProduct<Value, T, Index> product, i64 piece) {
  if (fm::has_even_short_rows(product, piece)) return fm::matrix_piece<1>(product, piece);
  constexpr int lanes = 32, line = 64 / sizeof(T);
  const i64 start = piece * product.piece_length, count = fm::minimum(product.piece_length, product.entries - start);
  const Value* const values = product.values + start;
  const Index* const columns = product.columns + start;
  alignas(64) T terms[Longest + lanes];
#pragma GCC unroll 8
  for (i64 k = 0; k < count; ++k) {
    terms[k] = product.dense[columns[k]];
    asm volatile("");  // plain loads are quicker than a gather instruction
  }
#pragma omp simd
  for (i64 k = 0; k < count; ++k) terms[k] *= fm::cast<T>(values[k]);
  for (int k = 0; k < lanes; ++k) terms[count + k] = 0;

  fm::for_each_row_part(product, piece, [&](i64 entry, i64 last, T* to) __attribute__((always_inline)) {
    fm::Pack<T, lanes> sums{};
    do {
      // Memory would be idle while the rows are added up.
      for (int k = 0; k < lanes; k += line) {
        __builtin_prefetch(product.values + entry + 2 * Longest + k);
        __builtin_prefetch(product.columns + entry + 2 * Longest + k);
      }
      const T* const from = terms + (entry - start);
      const int left = last - entry;
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        const T term = from[lane];
        sums[lane] += lane < left ? term : T(0);
      }
    } while ((entry += lanes) < last);
    *to = fm::across_lanes<fm::Sum>(sums);
  });
}
