// Running folds along a row that several neighbouring threads hold, by the rule in common/scan.h: pieces are joined in
// pairs, and the whole of each right piece takes in the total of the left one (Sklansky).

// Each: a fold of several lines at once, with a lane for each
template <class Fold>
struct Each {
  template <class Lines>
  __device__ static Lines identity() {
    Lines lines;
    fm::fill(lines, Fold::template identity<decltype(Fold::of(lines[0], lines[0]))>());
    return lines;
  }
  template <class T, int Count>
  __device__ static fm::Pack<T, Count> of(fm::Pack<T, Count> a, const fm::Pack<T, Count>& b) {
#pragma unroll
    for (int line = 0; line < Count; ++line) a[line] = Fold::of(a[line], b[line]);
    return a;
  }
};

// never_rounds: whether a fold gives the same result in any order
template <class Fold, class T>
constexpr bool never_rounds = fm::is_same<Fold, fm::Min> || fm::is_same<Fold, fm::Max> || fm::is_same<T, i32> ||
                              fm::is_same<T, i64> || fm::is_same<T, u64>;
template <class Fold, class T, int Count>
constexpr bool never_rounds<fm::Each<Fold>, fm::Pack<T, Count>> = never_rounds<Fold, T>;

// Running: a thread's packs, while they learn what comes before them. If the fold never rounds, that is gathered first,
// and each pack is scanned only at the end.
template <class Fold, class T, int Lanes, int Repeat>
struct Running {
  static constexpr bool waits = fm::never_rounds<Fold, T>;
  fm::Pack<T, Lanes> (&row)[Repeat];
  T starts[Repeat];

  // Joins the packs `r` of `Threads` neighbours in a warp, and gives all of them the total.
  template <int Threads>
  __device__ T begin(int r) {
    starts[r] = Fold::template identity<T>();
    T total = row[r][0];
#pragma unroll
    for (int lane = 1; lane < Lanes; ++lane) {
      total = Fold::of(total, row[r][lane]);
      if (!waits) row[r][lane] = total;
    }
#pragma unroll
    for (int distance = 1; distance < Threads; distance *= 2) {
      const T other = fm::from_partner(total, distance);
      go_on_from(r, threadIdx.x & distance ? other : Fold::template identity<T>());
      total = Fold::of(other, total);
    }
    return total;
  }
  __device__ void go_on_from(int r, T earlier) {
    starts[r] = Fold::of(earlier, starts[r]);
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) {
      if (!waits) row[r][lane] = Fold::of(earlier, row[r][lane]);
    }
  }
  __device__ void end() {
    if (!waits) return;
#pragma unroll
    for (int r = 0; r < Repeat; ++r) {
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane) row[r][lane] = starts[r] = Fold::of(starts[r], row[r][lane]);
    }
  }
};

// scan_warp: for a row within one warp
template <class Fold, int Threads, class T, int Lanes, int Repeat>
__device__ inline void scan_warp(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
  fm::Running<Fold, T, Lanes, Repeat> running{row};
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = running.template begin<Threads>(r);
    running.go_on_from(r, carry);
    carry = Fold::of(carry, total);
  }
  running.end();
}

// join_warps: begins a row over several warps, each of which joins the totals of them all
template <int Threads, class Fold, class T, int Lanes, int Repeat, class Shared>
__device__ inline void join_warps(fm::Running<Fold, T, Lanes, Repeat>& running, T& carry, Shared& shared) {
  constexpr int warps = Threads / 32;
  const int warp = threadIdx.x % Threads / 32;
  T* const totals = reinterpret_cast<T*>(shared.scratch) + threadIdx.x / Threads * warps * Repeat;
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    const T total = running.template begin<32>(r);
    if (threadIdx.x % 32 == 0) totals[r * warps + warp] = total;
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < Repeat; ++r) {
    T total = totals[r * warps + threadIdx.x % warps];
#pragma unroll
    for (int distance = 1; distance < warps; distance *= 2) {
      const T other = fm::shuffled(total, [=](u32 word) { return __shfl_sync(~0u, word, warp ^ distance); });
      if (warp & distance) running.go_on_from(r, other);
      total = Fold::of(fm::from_partner(total, distance), total);
    }
    running.go_on_from(r, carry);
    carry = Fold::of(carry, total);
  }
}

// scan_block: for a row within one block
template <class Fold, int Threads, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_block(fm::Pack<T, Lanes> (&row)[Repeat], T& carry, Shared& shared) {
  fm::Running<Fold, T, Lanes, Repeat> running{row};
  fm::join_warps<Threads>(running, carry, shared);
  running.end();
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
  // Says whether all of it was there.
  __device__ bool read(T& value) const {
    u32 parts[count];
    bool is_there = true;
#pragma unroll
    for (int k = 0; k < count; ++k) {
      const u64 word = words[k];
      parts[k] = u32(word);
      is_there = is_there && word != 0;
    }
    memcpy(&value, parts, sizeof(T));
    return is_there;
  }
};

// fold_of_earlier: of the totals before `number` in its group of 32, for all of a warp. If the order matters they go
// one after another, by way of `room` for 32.
template <class Fold, class T>
__device__ inline T fold_of_earlier(const fm::Posted<T>* totals, u32 number, T* room) {
  T start = Fold::template identity<T>(), own = start;
  // The warp leaves this loop together. Threads that have parted take several times as long over what follows.
  for (bool waits = threadIdx.x % 32 < number % 32; __ballot_sync(~0u, waits) != 0;) {
    if (waits) waits = !totals[number / 32 * 32 + threadIdx.x % 32].read(own);
  }
  if constexpr (fm::never_rounds<Fold, T>) return fm::across_warp<Fold, 32, 1>(own);
  room[threadIdx.x % 32] = own;
  __syncwarp();
#pragma unroll
  for (int k = 0; k < 31; ++k) start = Fold::of(start, room[k]);
  __syncwarp();
  return start;
}

// join_blocks: goes on from the earlier of a row's `blocks`. They form groups of 32, as those do in turn, and a
// warp sees to each level. The last block of a group posts its total, so there is no chain of waiting, and the order of
// the terms is the same in every run. After its ticket, the board has an entry for each line, level and block.
template <int Threads, class Fold, class T, int Lanes, int Repeat, class Shared>
__device__ inline void join_blocks(fm::Running<Fold, T, Lanes, Repeat>& running, T total, u64* board, u32 ticket,
                                   u32 blocks, Shared& shared) {
  int levels = 1;
  for (u32 rest = (blocks - 1) / 32; rest > 0; rest /= 32) ++levels;
  const u32 block = ticket % blocks;
  const int level = threadIdx.x / 32;
  const auto totals_at = [&](int at) {
    return reinterpret_cast<fm::Posted<T>*>(board + 1) + (i64(ticket / blocks) * levels + at) * blocks;
  };
  T* const starts = reinterpret_cast<T*>(shared.scratch);
  T* const room = starts + Threads + 32 * level;  // past what other warps may still be reading
  T start = total;
  if (level < levels) {
    if ((block + 1) % (1u << 5 * level) == 0) {
      for (int at = 0; at < level; ++at)
        total = Fold::of(fm::fold_of_earlier<Fold>(totals_at(at), block >> 5 * at, room), total);
      if (threadIdx.x % 32 == 0) totals_at(level)[block >> 5 * level].post(total);
    }
    start = fm::fold_of_earlier<Fold>(totals_at(level), block >> 5 * level, room);
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) starts[level] = start;
  __syncthreads();
  for (int at = 0; at < levels; ++at) {
#pragma unroll
    for (int r = 0; r < Repeat; ++r) running.go_on_from(r, starts[at]);
  }
}

// Squeezed: narrow integers that share registers. Each is compared as the top of a word, whatever lies below it.
template <class T, int Lanes>
struct Squeezed {
  static constexpr int bits = 8 * sizeof(T), in_word = 32 / bits;
  u32 words[Lanes / in_word];

  __device__ auto operator[](int lane) const {
    const u32 key = words[lane / in_word] << (32 - bits - lane % in_word * bits);
    if constexpr (fm::is_signed<T>) {
      return i32(key);
    } else {
      return key;
    }
  }
  // Or the compiler would keep each key from its last use, in a register of its own.
  __device__ void forget_keys() {
#pragma unroll
    for (u32& word : words) asm volatile("" : "+r"(word));
  }
};

// scan_across_blocks: for a row over several blocks, along which the elements of so many `Lines` take turns
template <class Fold, int Threads, int Lines, class T, int Lanes, int Repeat, class Shared>
__device__ inline void scan_across_blocks(fm::Pack<T, Lanes> (&row)[Repeat], u64* board, u32 ticket, u32 blocks,
                                          Shared& shared) {
  if constexpr (Lines > 1) {
    fm::Pack<fm::Pack<T, Lines>, Lanes / Lines> points[Repeat];
    const auto in_points = [&](int k) -> T& { return points[k / Lanes][k % Lanes / Lines][k % Lines]; };
#pragma unroll
    for (int k = 0; k < Repeat * Lanes; ++k) in_points(k) = row[k / Lanes][k % Lanes];
    scan_across_blocks<fm::Each<Fold>, Threads, 1>(points, board, ticket, blocks, shared);
#pragma unroll
    for (int k = 0; k < Repeat * Lanes; ++k) row[k / Lanes][k % Lanes] = in_points(k);
  } else if constexpr (fm::never_rounds<Fold, T> && !__is_class(T) && sizeof(T) < 4 && sizeof row[0] % 4 == 0) {
    fm::Squeezed<T, Lanes> packs[Repeat];
    memcpy(packs, row, sizeof row);
    using Key = decltype(packs[0][0]);
    fm::Pack<Key, 1> totals[Repeat];
#pragma unroll
    for (int r = 0; r < Repeat; ++r) {
      totals[r][0] = packs[r][0];
#pragma unroll
      for (int lane = 1; lane < Lanes; ++lane) totals[r][0] = Fold::of(totals[r][0], packs[r][lane]);
    }
    fm::Running<Fold, Key, 1, Repeat> running{totals};
    Key total = Fold::template identity<Key>();
    fm::join_warps<Threads>(running, total, shared);
    fm::join_blocks<Threads>(running, total, board, ticket, blocks, shared);
#pragma unroll
    for (int r = 0; r < Repeat; ++r) {
      packs[r].forget_keys();
      Key key = running.starts[r];
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane) {
        key = Fold::of(key, packs[r][lane]);
        row[r][lane] = T(key >> (32 - 8 * sizeof(T)));
      }
    }
  } else {
    fm::Running<Fold, T, Lanes, Repeat> running{row};
    T total = Fold::template identity<T>();
    fm::join_warps<Threads>(running, total, shared);
    fm::join_blocks<Threads>(running, total, board, ticket, blocks, shared);
    running.end();
  }
}
