// Running folds along a row that several neighbouring threads hold, by the rule in common/scan.h: pieces are joined in
// pairs, and the whole of each right piece takes in the total of the left one (Sklansky).

// Continued: folds what comes earlier into every lane of a pack; all at once at the end, if the fold never rounds
template <class Fold, class T, int Lanes>
struct Continued {
  static constexpr bool is_exact = fm::is_same<Fold, fm::Min> || fm::is_same<Fold, fm::Max> || fm::is_same<T, i32> ||
                                   fm::is_same<T, i64> || fm::is_same<T, u64>;
  fm::Pack<T, Lanes>& pack;
  T start = Fold::template identity<T>();

  __device__ void from(T earlier) {
    if constexpr (is_exact) {
      start = Fold::of(earlier, start);
    } else {
      fold_in(earlier);
    }
  }
  __device__ ~Continued() {
    if constexpr (is_exact) fold_in(start);
  }
  __device__ void fold_in(T earlier) {
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) pack[lane] = Fold::of(earlier, pack[lane]);
  }
};

// scan_packs: scans the packs of `Threads` neighbours in a warp, and gives all of them the total
template <class Fold, int Threads, class T, int Lanes>
__device__ inline T scan_packs(fm::Pack<T, Lanes>& pack) {
#pragma unroll
  for (int lane = 1; lane < Lanes; ++lane) pack[lane] = Fold::of(pack[lane - 1], pack[lane]);
  T total = pack[Lanes - 1];
  fm::Continued<Fold, T, Lanes> continued{pack};
#pragma unroll
  for (int distance = 1; distance < Threads; distance *= 2) {
    const T other = fm::from_partner(total, distance);
    continued.from(threadIdx.x & distance ? other : Fold::template identity<T>());
    total = Fold::of(other, total);
  }
  return total;
}

// scan_warp: for a row within one warp
template <class Fold, int Threads, class T, int Lanes, int Repeat>
__device__ inline void scan_warp(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = fm::scan_packs<Fold, Threads>(row[r]);
    fm::Continued<Fold, T, Lanes>{row[r]}.from(carry);
    carry = Fold::of(carry, total);
  }
}

// scan_block: for a row over several warps, each of which joins the totals of them all
template <class Fold, int Threads, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_block(fm::Pack<T, Lanes> (&row)[Repeat], T& carry, Shared& shared) {
  constexpr int warps = Threads / 32;
  const int warp = threadIdx.x % Threads / 32;
  T* const totals = reinterpret_cast<T*>(shared.scratch) + threadIdx.x / Threads * warps * Repeat;
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = fm::scan_packs<Fold, 32>(row[r]);
    if (threadIdx.x % 32 == 0) totals[r * warps + warp] = total;
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    T total = totals[r * warps + threadIdx.x % warps];
    fm::Continued<Fold, T, Lanes> continued{row[r]};
#pragma unroll
    for (int distance = 1; distance < warps; distance *= 2) {
      const T other = fm::shuffled(total, [=](u32 word) { return __shfl_sync(~0u, word, warp ^ distance); });
      if (warp & distance) continued.from(other);
      total = Fold::of(fm::from_partner(total, distance), total);
    }
    continued.from(carry);
    carry = Fold::of(carry, total);
  }
}

// take_ticket: numbers blocks in the order in which they start, so that none waits for one that cannot run
template <class Shared>
__device__ inline u32 take_ticket(u64* board, u32 blocks, Shared& shared) {
  if (threadIdx.x == 0) shared.scratch[0] = atomicInc(reinterpret_cast<u32*>(board), blocks - 1);
  __syncthreads();
  return u32(shared.scratch[0]);
}

// Posted: a value that one block leaves for others; each word has a part of it and a mark, so no fence is needed
template <class T>
struct Posted {
  static constexpr int count = (sizeof(T) + 3) / 4;
  volatile u64 words[count];

  __device__ void post(T value) {
    u32 parts[count] = {};
    memcpy(parts, &value, sizeof(T));
#pragma unroll
    for (int k = 0; k < count; ++k) words[k] = u64(1) << 32 | parts[k];
  }
  __device__ T wait() const {
    u32 parts[count];
    for (bool is_there = false; !is_there;) {
      is_there = true;
#pragma unroll
      for (int k = 0; k < count; ++k) {
        const u64 word = words[k];
        parts[k] = u32(word);
        is_there = is_there && word != 0;
      }
    }
    T value;
    memcpy(&value, parts, sizeof(T));
    return value;
  }
};

// fold_of_earlier: of the totals before `number` in its group of 32, one after another, for all of a warp
template <class Fold, class T>
__device__ inline T fold_of_earlier(const fm::Posted<T>* totals, u32 number) {
  T start = Fold::template identity<T>();
  const T own = threadIdx.x % 32 < number % 32 ? totals[number / 32 * 32 + threadIdx.x % 32].wait() : start;
#pragma unroll
  for (int k = 0; k < 31; ++k)
    start = Fold::of(start, fm::shuffled(own, [=](u32 word) { return __shfl_sync(~0u, word, k); }));
  return start;
}

// scan_across_blocks: goes on from the earlier of a row's `blocks`. They form groups of 32, as those do in turn, and a
// warp sees to each level. The last block of a group posts its total, so there is no chain of waiting, and the order of
// the terms is the same in every run. After its ticket, the board has an entry for each line, level and block.
template <class Fold, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_across_blocks(fm::Pack<T, Lanes> (&row)[Repeat], T total, u64* board, u32 ticket,
                                          u32 blocks, Shared& shared) {
  int levels = 1;
  for (u32 rest = (blocks - 1) / 32; rest > 0; rest /= 32) ++levels;
  const u32 block = ticket % blocks;
  const int level = threadIdx.x / 32;
  const auto totals_at = [&](int at) {
    return reinterpret_cast<fm::Posted<T>*>(board + 1) + (i64(ticket / blocks) * levels + at) * blocks;
  };
  T start = total;
  if (level < levels) {
    if ((block + 1) % (1u << 5 * level) == 0) {
      for (int at = 0; at < level; ++at)
        total = Fold::of(fm::fold_of_earlier<Fold>(totals_at(at), block >> 5 * at), total);
      if (threadIdx.x % 32 == 0) totals_at(level)[block >> 5 * level].post(total);
    }
    start = fm::fold_of_earlier<Fold>(totals_at(level), block >> 5 * level);
  }
  T* const starts = reinterpret_cast<T*>(shared.scratch);
  __syncthreads();
  if (threadIdx.x % 32 == 0) starts[level] = start;
  __syncthreads();
  for (int at = 0; at < levels; ++at) {
#pragma unroll
    for (int r = 0; r < Repeat; ++r) fm::Continued<Fold, T, Lanes>{row[r]}.from(starts[at]);
  }
}
