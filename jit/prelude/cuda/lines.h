// Each thread has a pack in a line of its own. Its warp moves them all together, through shared memory, so that each
// instruction takes neighbouring pieces. The lanes descend if `Width` is -1, and only the first `count` exist.

// WarpLines: the pieces of a warp's packs that this thread moves, and where they wait; each thread has `Room` bytes
template <class T, int Lanes, int Width, int Room>
struct WarpLines {
  static constexpr int width = Width < 0 ? 1 : Width, pieces = Lanes / width;
  static constexpr int pitch = (pieces | 1) * width;  // odd, so that threads meet in no bank
  const u32 thread = threadIdx.x % 32;
  const u32 wanted;
  T* const waiting;
  template <class Shared>
  __device__ WarpLines(bool is_wanted, Shared& shared)
      : wanted(__ballot_sync(~0u, is_wanted)),
        waiting(reinterpret_cast<T*>(shared.scratch + (threadIdx.x - thread) * (Room / 8))) {}
  __device__ int line(int piece) const { return (32 * piece + thread) / pieces; }
  __device__ int lane(int piece) const { return (32 * piece + thread) % pieces * width; }
  __device__ T* own() const { return waiting + thread * pitch; }
  __device__ T* moved(int piece) const {
    return waiting + (32 * piece + thread) * width + line(piece) * (pitch - Lanes);
  }
  template <class Index>
  __device__ Index place(int piece, Index first) const {
    const Index start = fm::shuffled(first, [&](u32 word) { return __shfl_sync(~0u, word, line(piece)); });
    return Width < 0 ? start - lane(piece) : start + lane(piece);
  }
  __device__ int left(int piece, int count) const { return wanted >> line(piece) & 1 ? count - lane(piece) : 0; }
};

// load_line: the pack at `array[first]`, or zeros if it is not wanted
template <int Lanes, int Width, int Room, class T, class Index, class Shared>
__device__ inline fm::Pack<T, Lanes> load_line(const T* array, Index first, bool wanted, int count, Shared& shared) {
  using Lines = fm::WarpLines<T, Lanes, Width, Room>;
  const Lines lines(wanted, shared);
  fm::Pack<T, Lines::width> parts[Lines::pieces];
#pragma unroll
  for (int piece = 0; piece < Lines::pieces; ++piece)
    parts[piece] =
        fm::load_some<Lines::width, Lines::width>(array + lines.place(piece, first), lines.left(piece, count));
  __syncwarp();
#pragma unroll
  for (int piece = 0; piece < Lines::pieces; ++piece) fm::store<Lines::width>(lines.moved(piece), parts[piece]);
  __syncwarp();
  return fm::load<Lanes, Lines::width>(lines.own());
}

// store_line: a pack at `array[first]`, if that is wanted
template <int Lanes, int Width, int Room, class T, class Index, class Shared>
__device__ inline void store_line(const fm::Pack<T, Lanes>& pack, T* array, Index first, bool wanted, int count,
                                  Shared& shared) {
  using Lines = fm::WarpLines<T, Lanes, Width, Room>;
  const Lines lines(wanted, shared);
  __syncwarp();
  fm::store<Lines::width>(lines.own(), pack);
  __syncwarp();
#pragma unroll
  for (int piece = 0; piece < Lines::pieces; ++piece) {
    fm::store_some<Lines::width>(array + lines.place(piece, first),
                                 fm::load<Lines::width, Lines::width>(lines.moved(piece)), lines.left(piece, count));
  }
}

// any_lane: whether one is set
template <int Lanes>
__device__ inline bool any_lane(const fm::Pack<bool, Lanes>& pack) {
  bool any = false;
  for (int lane = 0; lane < Lanes; ++lane) any |= pack[lane];
  return any;
}
