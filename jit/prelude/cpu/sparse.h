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

// matrix_piece: takes `Lanes` columns at a time, of which the last may overlap. A long row is added up in runs of 32.
template <int Lanes, class Value, class T, class Index>
__device__ inline void matrix_piece(const fm::SparseProduct<Value, T, Index> product, i64 piece) {
  const i64 width = Lanes == 1 ? 1 : product.width;
  for (i64 wanted = 0; wanted < width; wanted += Lanes) {
    const i64 column = fm::minimum(wanted, width - Lanes);
    fm::for_each_row_part(product, piece, [&](i64 entry, i64 last, T* to) __attribute__((always_inline)) {
      T total[Lanes] = {};
      while (entry < last) {
        T run[Lanes] = {};
        for (const i64 end = fm::minimum(entry + 32, last); entry < end; ++entry) {
          const T value = fm::cast<T>(product.values[entry]);
          const T* const row = product.dense + product.columns[entry] * width + column;
#pragma omp simd
          for (int lane = 0; lane < Lanes; ++lane) run[lane] = fm::add(run[lane], fm::multiply(value, row[lane]));
        }
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) total[lane] = fm::add(total[lane], run[lane]);
      }
      __builtin_memcpy(to + column, total, sizeof total);
    });
  }
}
