// The pieces of common/sparse.h on a GPU. They find rows by a bit for each entry, so no thread waits for a longer row.
// If no row is long, each piece `ReadsBack` to the start of its first, which spares a launch for the carries.

// load_once: a pack that is the first to leave the caches, which then keep what is read again
template <int Lanes, class T>
__device__ inline fm::Pack<T, Lanes> load_once(const T* from) {
  constexpr int widest = 16 / sizeof(T), width = Lanes < widest ? Lanes : widest;
#ifdef __CUDA_ARCH__
  if constexpr (width == widest) {
    u32 words[Lanes / width][4];
#pragma unroll
    for (int k = 0; k < Lanes / width; ++k) {
      asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(words[k][0]), "=r"(words[k][1]), "=r"(words[k][2]), "=r"(words[k][3])
                   : "l"(from + k * width));
    }
    fm::Pack<T, Lanes> pack;
    memcpy(&pack, words, sizeof pack);
    return pack;
  }
#endif
  return fm::load<Lanes, width>(from);
}

// VectorPiece: a warp that takes a piece of a product with a vector, in steps of `Lanes` entries for each thread
template <class Value, class T, class Index, int Lanes>
struct VectorPiece {
  const fm::SparseProduct<Value, T, Index>& product;
  const int thread = threadIdx.x % 32;
  T carry{};  // of the row that the last step left open; only the first thread has it

  struct Step {
    fm::Pack<Index, Lanes> columns;
    fm::Pack<Value, Lanes> values;
    u32 row_ends;
    Index rows_before;
  };

  __device__ Step fetch(Index first) const {
    const Index entry = first + thread * Lanes;
    return {fm::load_once<Lanes>(product.columns + entry), fm::load_once<Lanes>(product.values + entry),
            product.row_ends[entry >> 5], product.rows_before[entry >> 5]};
  }

  // The part of the first row that lies before the piece.
  __device__ T lead_in(Index first) const {
    T total{};
    for (u32 ends = 0; ends == 0 && first > 0; first -= 32) {
      const Index entry = first - 32 + thread;
      ends = product.row_ends[entry >> 5];
      const T term = fm::multiply(fm::cast<T>(product.values[entry]), product.dense[product.columns[entry]]);
      total = fm::add(total, ends >> thread == 0 ? term : T{});
    }
    return fm::across_warp<fm::Sum, 32, 1>(total);
  }

  // From the sum that each thread leaves open, all that comes before this one in its first row.
  __device__ T pass_on(T open, bool ends_a_row) {
    if (thread == 0 && !ends_a_row) open = fm::add(carry, open);
    const u32 stops = (__ballot_sync(~0u, ends_a_row) | 1) << (31 - thread);
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const T earlier = fm::shuffled(open, [=](u32 word) { return __shfl_up_sync(~0u, word, distance); });
      if (stops >> (32 - distance) == 0) open = fm::add(earlier, open);
    }
    const T before = fm::shuffled(open, [&](u32 word) { return __shfl_sync(~0u, word, (thread + 31) % 32); });
    const T own = thread == 0 ? carry : before;
    carry = before;
    return own;
  }

  __device__ void add_up(fm::Pack<T, Lanes> terms, u32 ends, T* result) {
#pragma unroll
    for (int k = 1; k < Lanes; ++k) {
      if ((ends >> (k - 1) & 1) == 0) terms[k] = fm::add(terms[k - 1], terms[k]);
    }
    T before = pass_on(ends >> (Lanes - 1) != 0 ? T{} : terms[Lanes - 1], ends != 0);
#pragma unroll
    for (int k = 0; k < Lanes; ++k) {
      if ((ends >> k & 1) == 0) continue;
      *result++ = fm::add(before, terms[k]);
      before = T{};
    }
  }

  template <bool ReadsBack>
  __device__ void run(i64 piece) {
    if (piece >= product.pieces) return;
    Index first = piece * product.piece_length;
    const Index last = fm::minimum<i64>(first + product.piece_length, product.entries);
    const int bit = thread * Lanes % 32;
    Step step = fetch(first);
    if constexpr (ReadsBack) carry = lead_in(first);
#pragma unroll 1
    while (first < last) {
      fm::Pack<T, Lanes> terms;
#pragma unroll
      for (int k = 0; k < Lanes; ++k) terms[k] = product.dense[step.columns[k]];
      const fm::Pack<Value, Lanes> values = step.values;
      const u32 ends = step.row_ends >> bit & ((1u << Lanes) - 1);
      const Index row = step.rows_before + __popc(step.row_ends & ((1u << bit) - 1));
      first += 32 * Lanes;
      if (first < last) step = fetch(first);
#pragma unroll
      for (int k = 0; k < Lanes; ++k) terms[k] = fm::multiply(fm::cast<T>(values[k]), terms[k]);
      add_up(terms, ends, product.result + row);
    }
    if (!ReadsBack && thread == 0) product.carries[piece] = carry;
  }
};

// matrix_piece: a thread that takes `Lanes` columns of a piece, and reads `Width` of them at once. A long row is added
// up in runs of 32.
template <int Lanes, int Width, bool ReadsBack, class Value, class T, class Index>
__device__ inline void matrix_piece(const fm::SparseProduct<Value, T, Index>& product, i64 thread) {
  using Row = fm::Pack<T, Lanes>;
  constexpr int together = 4, value_width = sizeof(Value) <= 4 ? together : 16 / sizeof(Value);
  const i64 width = product.width, piece = thread / (width / Lanes), column = thread * Lanes - piece * width;
  if (piece >= product.pieces) return;
  const Index start = piece * product.piece_length, row = product.rows_before[start >> 5];
  const Index first = ReadsBack ? product.row_starts[row] : start;
  Index last = fm::minimum<i64>(start + product.piece_length, product.entries);
  if (ReadsBack && last < product.entries) last = product.row_starts[product.rows_before[last >> 5]];
  T* result = product.result + row * width + column;
  Row total{}, run{};
#pragma unroll 1
  for (Index entry = first & -together; entry < last; entry += together) {
    const u32 ends = product.row_ends[entry >> 5] >> (entry & 31);
    const auto columns = fm::load<together, 16 / sizeof(Index)>(product.columns + entry);
    const auto values = fm::load<together, value_width>(product.values + entry);
    Row rows[together];
#pragma unroll
    for (int k = 0; k < together; ++k) rows[k] = fm::load<Lanes, Width>(product.dense + column + columns[k] * width);
#pragma unroll
    for (int k = 0; k < together; ++k) {
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane)
        run[lane] = fm::add(run[lane], fm::multiply(fm::cast<T>(values[k]), rows[k][lane]));
      if ((ends >> k & 1) == 0) continue;
      if (entry + k >= first) {
        fm::store<Lanes>(result, fm::Each<fm::Sum>::of(total, run));
        result += width;
      }
      total = run = Row{};
    }
    if ((entry + together) % 32 == 0) total = fm::Each<fm::Sum>::of(total, run), run = Row{};
  }
  if (!ReadsBack) fm::store<Lanes>(product.carries + thread * Lanes, total);
}
