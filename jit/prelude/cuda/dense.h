// What the dense solvers need around cuSOLVER's and cuBLAS's calls. Their matrices are column-major, and a block has
// 256 threads.

// thread_number: within the whole grid
__device__ inline u32 thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// MatrixCopy: from any strides, of fewer than 2^31 elements
template <class T>
struct MatrixCopy {
  const T* from;
  i64 batch_stride, row_stride, column_stride;
  T* to;
  i64 stride;
  u32 count, rows, columns;
  bool is_lower, conjugates;

  struct Tile {
    T elements[32][33];  // so that a column lies in all the banks
  };

  __device__ T load(u32 matrix, u32 row, u32 column) const {
    const T element = from[matrix * batch_stride + row * row_stride + column * column_stride];
    return conjugates ? fm::conj(element) : element;
  }
  __device__ void store(u32 matrix, u32 row, u32 column, T element) const {
    to[matrix * stride + i64(column) * rows + row] = element;
  }

  // An element for each thread.
  __device__ void run() const {
    const u32 number = fm::thread_number();
    const u32 row = number % rows, column = number / rows % columns, matrix = number / rows / columns;
    if (matrix < count) store(matrix, row, column, load(matrix, row, column));
  }

  // A tile for each block, which reads its rows and writes its columns.
  __device__ void run(Tile& tile) const {
    const u32 down = (rows + 31) / 32, across = (columns + 31) / 32, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const u32 top = blockIdx.x % down * 32, left = blockIdx.x / down % across * 32, matrix = blockIdx.x / down / across;
    if (is_lower && left > top) return;
#pragma unroll
    for (u32 k = 0; k < 32; k += 8) {
      if (top + warp + k < rows && left + lane < columns)
        tile.elements[warp + k][lane] = load(matrix, top + warp + k, left + lane);
    }
    __syncthreads();
#pragma unroll
    for (u32 k = 0; k < 32; k += 8) {
      if (top + lane < rows && left + warp + k < columns)
        store(matrix, top + lane, left + warp + k, tile.elements[lane][warp + k]);
    }
  }
};

// MatrixList: the address of each
struct MatrixList {
  const u8** list;
  const u8* first;
  i64 bytes_apart, count;

  __device__ void run() const {
    const i64 matrix = fm::thread_number();
    if (matrix < count) list[matrix] = first + matrix * bytes_apart;
  }
};

// RowOrder: which row the swaps of an LU factorisation have brought to each place; a thread for each matrix
struct RowOrder {
  const i32* swaps;
  i32* order;
  i64 count;
  i32 steps, rows;

  __device__ void run() const {
    const i64 matrix = fm::thread_number();
    if (matrix >= count) return;
    i32* const own = order + matrix * rows;
    for (i32 row = 0; row < rows; ++row) own[row] = row;
    for (i32 step = 0; step < steps; ++step) {
      const i32 other = fm::clamp_index(swaps[matrix * steps + step] - 1, rows), moved = own[other];
      own[other] = own[step];
      own[step] = moved;
    }
  }
};

// Reflections: those of a QR factorisation, applied from the last to the first to the identity; a thread for each
// column
template <class T>
struct Reflections {
  const T *a, *scales;
  T* q;
  i64 a_stride;
  i32 count, rows, columns, steps;

  __device__ void run() const {
    const i64 number = fm::thread_number(), matrix = number / columns;
    if (matrix >= count) return;
    const i32 column = i32(number % columns);
    T* const x = q + number * rows;
    for (i32 row = 0; row < rows; ++row) x[row] = fm::cast<T>(i32(row == column));
    for (i32 step = column < steps ? column : steps - 1; step >= 0; --step) {
      const T* const v = a + matrix * a_stride + i64(step) * rows;  // whose element at `step` stands for 1
      T weight = x[step];
      for (i32 row = step + 1; row < rows; ++row) weight = fm::add(weight, fm::multiply(fm::conj(v[row]), x[row]));
      weight = fm::multiply(weight, scales[matrix * steps + step]);
      x[step] = fm::subtract(x[step], weight);
      for (i32 row = step + 1; row < rows; ++row) x[row] = fm::subtract(x[row], fm::multiply(v[row], weight));
    }
  }
};
