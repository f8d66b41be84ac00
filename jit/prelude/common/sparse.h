// The product of a sparse matrix that has no empty row and a dense one. The entries are cut into equal pieces, whatever
// rows they are in. A piece stores its part of each row that ends in it, and leaves what follows them as its carry.

// SparseProduct: the arrays, as in routines/sparse/product.hpp
template <class Value, class T, class Index>
struct SparseProduct {
  const Value* values;
  const Index *columns, *row_starts, *rows_before;
  const u32* row_ends;
  const T* dense;
  T *result, *carries;
  i64 entries, width, piece_length, pieces;
  i64 stride;  // between the carries that this pass adds up
};

// add_carries: one thread's part of a pass up a tree. The carries of a row are added in groups, each into its first,
// until one group is left, which goes into the result. `Group` is a power of two.
template <int Group, class Value, class T, class Index>
__device__ inline void add_carries(const fm::SparseProduct<Value, T, Index>& product, i64 place) {
  const i64 piece = place / product.width, stride = product.stride, reach = Group * stride;
  if (piece + 1 >= product.pieces) return;
  const Index length = product.piece_length, row = product.rows_before[(piece + 1) * length / 32];
  const i64 first = fm::quotient(product.row_starts[row], length);
  const i64 last = fm::quotient(product.row_starts[row + 1] - 1, length);
  const bool is_finished = stride > 1 && last - first <= stride;
  if (first > piece || is_finished || ((piece - first) & (reach - 1)) != 0) return;

  T total{};
  const int count = fm::minimum<i64>(Group, (last - piece - 1) / stride + 1);
  for (int k = 0; k < count; ++k) total = fm::add(total, product.carries[place + k * stride * product.width]);
  if (last - first > reach) {
    product.carries[place] = total;
  } else {
    T& result = product.result[place + (row - piece) * product.width];
    result = fm::add(total, result);
  }
}
