// Products of 16-bit tiles, by whole warps. The unit is a square of 8 by 8, of which each four neighbouring threads
// hold a row, and each of those two elements. Beside every instruction stands what it does, for a compiler that lacks
// it.

// load_squares: four squares of a tile. Each eight neighbouring threads say where one of them starts.
template <class T, int SidePitch, int DepthPitch>
__device__ inline void load_squares(u32 (&squares)[4], fm::TileView<T, SidePitch, DepthPitch> tile, int side,
                                    int depth) {
  constexpr bool transposes = DepthPitch != 1;
  const int lane = threadIdx.x % 32;
  const T* const line = transposes ? &tile.at(side, depth + lane % 8) : &tile.at(side + lane % 8, depth);
#if __CUDA_ARCH__ >= 800
  const u32 place = __cvta_generic_to_shared(line);
  if constexpr (transposes) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])
                 : "r"(place));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(squares[0]), "=r"(squares[1]), "=r"(squares[2]), "=r"(squares[3])
                 : "r"(place));
  }
#else
  for (int square = 0; square < 4; ++square) {
    const auto element = [&](int row, int column) -> u32 {
      const u32 start = __shfl_sync(~0u, u32(line - tile.elements), 8 * square + (transposes ? column : row));
      return reinterpret_cast<const fm::Aligned<T, 8>*>(tile.elements + start)->pack[transposes ? row : column].bits;
    };
    squares[square] = element(lane / 4, lane % 4 * 2);
    squares[square] |= element(lane / 4, lane % 4 * 2 + 1) << 16;
  }
#endif
}

// multiply_squares: adds the product of 2 by 2 squares, down their columns, and 2 by 1 transposed ones to 2 by 1
template <class T>
__device__ inline void multiply_squares(float* upper, float* lower, const u32 (&left)[4], const u32* right) {
#if __CUDA_ARCH__ >= 800
  if constexpr (fm::is_same<T, bfloat16>) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
        : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
  }
#else
  const int lane = threadIdx.x % 32;
  for (int pair = 0; pair < 8; ++pair) {
    const auto of_row = [&](u32 square, int row) { return __shfl_sync(~0u, square, 4 * row + pair % 4); };
    const u32 rows[] = {of_row(left[pair / 4 * 2], lane / 4), of_row(left[pair / 4 * 2 + 1], lane / 4)};
    const u32 columns[] = {of_row(right[pair / 4], lane % 4 * 2), of_row(right[pair / 4], lane % 4 * 2 + 1)};
    for (int k = 0; k < 8; ++k) {
      const auto factor = [&](u32 word) { return fm::widen(T{u16(word >> k / 4 * 16)}); };
      (k & 2 ? lower : upper)[k & 1] += factor(rows[k >> 1 & 1]) * factor(columns[k & 1]);
    }
  }
#endif
}

// multiply_by_tile: adds the product of squares that go 16 deep and that part of a tile to the pairs `sums(row,
// square)`
template <int Squares, int RowPairs, class T, int SidePitch, int DepthPitch, class Sums>
__device__ inline void multiply_by_tile(const u32 (&left)[RowPairs][4], fm::TileView<T, SidePitch, DepthPitch> tile,
                                        int depth, Sums sums) {
  const int own = threadIdx.x % 32 / 8;
#pragma unroll
  for (int square = 0; square < Squares; square += 2) {
    u32 right[4];
    fm::load_squares(right, tile, (square + own / 2) * 8, depth + own % 2 * 8);
#pragma unroll
    for (int k = 0; k < 2 * RowPairs; ++k) {
      const int row = k / 2 * 2;
      fm::multiply_squares<T>(sums(row, square + k % 2), sums(row + 1, square + k % 2), left[k / 2], right + k % 2 * 2);
    }
  }
}

// multiply_tiles: adds their product to `sums`. Every warp has all the columns, and a thread's rows lie `RowThreads`
// apart.
template <int Depth, int RowThreads, int Rows, int Squares, class Left, class Right>
__device__ inline void multiply_tiles(fm::Pack<float, 2> (&sums)[Rows][Squares], Left left, Right right) {
  const int own = threadIdx.x % 32 / 8;
#pragma unroll
  for (int depth = 0; depth < Depth; depth += 16) {
    u32 squares[Rows / 2][4];
#pragma unroll
    for (int row = 0; row < Rows; row += 2)
      fm::load_squares(squares[row / 2], left, (row + own % 2) * RowThreads + threadIdx.x / 32 * 8,
                       depth + own / 2 * 8);
    fm::multiply_by_tile<Squares>(squares, right, depth, [&](int row, int square) { return sums[row][square].lanes; });
  }
}

// rounded_pair: two floats as 16-bit ones in a word
template <class T>
__device__ inline u32 rounded_pair(float low, float high) {
#if __CUDA_ARCH__ >= 800
  u32 pair;
  if constexpr (fm::is_same<T, bfloat16>) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
#else
  return fm::cast<T>(low).bits | u32(fm::cast<T>(high).bits) << 16;
#endif
}
