// Sorting and selecting in lines that no block can hold, a digit of their keys at a time.

// clear_words: the first `lines.blocks` of the workspace
template <class T>
__device__ inline void clear_words(const fm::Lines<T>& lines) {
  const i64 word = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (word < lines.blocks) lines.workspace[word] = 0;
}

// visit_piece: calls `visit` with each element of a block's piece of `line`
template <int Threads, class T, class Visit>
__device__ __forceinline__ void visit_piece(const fm::Lines<T>& lines, i64 line, i64 piece, Visit visit) {
  constexpr int together = 8;
  const T* const elements = lines.elements + line * lines.length;
  for (i64 first = piece * together * Threads; first < lines.length; first += lines.blocks * together * Threads) {
    const int left = int(fm::minimum<i64>(lines.length - first, together * Threads)) - int(threadIdx.x);
    T loaded[together];
#pragma unroll
    for (int k = 0; k < together; ++k)
      loaded[k] = k * Threads < left ? elements[first + k * Threads + threadIdx.x] : T();
#pragma unroll
    for (int k = 0; k < together; ++k) {
      if (k * Threads < left) visit(loaded[k]);
    }
  }
}

// sum_before: of the terms of the earlier among each `Threads` threads
template <int Threads, class T, class Shared>
__device__ inline T sum_before(T term, Shared& shared) {
  fm::Pack<T, 1> row[1] = {{{term}}};
  T carry = 0;
  fm::scan_block<fm::Sum, Threads>(row, carry, shared);
  return row[0][0] - term;
}

// RadixSort: a byte in each pass, from the lowest. A block orders a tile in shared memory, and learns where its runs go
// from the counts that the tiles before it publish (Adinets and Merrill's Onesweep).
// The workspace has a ticket for each pass, tallies for each line, counts for each tile, and then spare copies.
template <class T, bool Down, bool Places, class Place, int Threads, int Each>
struct RadixSort {
  static constexpr int passes = sizeof(T), bins = 256, warps = Threads / 32, tile = Threads * Each;
  static constexpr int tallies_each = passes * bins + 1;  // the last has the bits in which keys differ

  struct Shared {
    union {
      T elements[tile];
      Place places[Places ? tile : 1];
      u32 tallies[passes * bins];
    };
    u16 starts[warps][bins];
    i64 moves[bins];
    u64 scratch[warps];
    u32 ticket;
  };

  __device__ static u32 digit(T x, int pass) { return u32(fm::order_key<Down>(x) >> (8 * pass)) % bins; }

  __device__ static void tally(const fm::Lines<T>& lines, Shared& shared) {
    const i64 line = blockIdx.x / lines.blocks;
    for (int k = threadIdx.x; k < passes * bins; k += Threads) shared.tallies[k] = 0;
    __syncthreads();
    const auto first = fm::order_key(lines.elements[line * lines.length]);
    fm::OrderKey<T> differing = 0;
    fm::visit_piece<Threads>(lines, line, blockIdx.x % lines.blocks, [&](T x) {
      differing |= fm::order_key(x) ^ first;
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) atomicAdd(&shared.tallies[pass * bins + digit(x, pass)], 1u);
    });
    __syncthreads();
    u64* const tallies = lines.workspace + passes + line * tallies_each;
    for (int k = threadIdx.x; k < passes * bins; k += Threads) {
      if (shared.tallies[k] != 0) atomicAdd(tallies + k, u64(shared.tallies[k]));
    }
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) differing |= fm::from_partner(differing, distance);
    if (threadIdx.x % 32 == 0) atomicOr(tallies + passes * bins, u64(differing));
  }

  // How many of the warp's earlier elements have this digit.
  __device__ __forceinline__ static u32 rank_in_warp(u32 own, u16* counts) {
    u32 alike = ~0u;
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
      const bool is_set = (own & (1 << bit)) != 0;
      const u32 votes = __ballot_sync(~0u, is_set);
      alike &= is_set ? votes : ~votes;
    }
    const u32 earlier = counts[own], before = __popc(alike & ((1u << threadIdx.x % 32) - 1));
    __syncwarp();
    if (before == 0) counts[own] = earlier + __popc(alike);
    __syncwarp();
    return earlier + before;
  }

  // A word has the count of one tile, or of all up to it. Its top byte tells which, and in which pass.
  __device__ static u64 count_before(const volatile u64* own, u64 pass) {
    u64 total = 0;
    for (const volatile u64* earlier = own - bins;; earlier -= bins) {
      u64 word = *earlier;
      while (word >> 56 <= 2 * pass) word = *earlier;
      total += word << 8 >> 8;
      if (word >> 56 == 2 * pass + 2) return total;
    }
  }

  __device__ __forceinline__ static void move(const fm::Lines<T>& lines, Shared& shared) {
    const int pass = int(lines.pass), warp = threadIdx.x / 32;
    // Tiles are taken in the order in which blocks start, so that none waits for one that cannot run.
    if (threadIdx.x == 0) shared.ticket = u32(atomicAdd(lines.workspace + pass, u64(1)));
    for (int k = threadIdx.x % 32; k < bins; k += 32) shared.starts[warp][k] = 0;
    __syncthreads();
    const u32 ticket = shared.ticket, line = ticket / u32(lines.blocks);
    const i64 start = line * lines.length, first = i64(ticket % u32(lines.blocks)) * tile,
              all = lines.count * lines.length;
    const int size = int(fm::minimum<i64>(lines.length - first, tile));
    const u64* const tallies = lines.workspace + passes + i64(line) * tallies_each;
    u64* const counts = lines.workspace + passes + lines.count * tallies_each;

    const u64 differing = tallies[passes * bins] == 0 ? 1 : tallies[passes * bins];
    if ((differing >> (8 * pass)) % bins == 0) return;
    int later = 0;
    for (int other = pass + 1; other < passes; ++other) later += (differing >> (8 * other)) % bins != 0;
    const bool is_first = differing % (u64(1) << (8 * pass)) == 0;
    Place* const places = reinterpret_cast<Place*>(counts + lines.count * lines.blocks * bins);
    T* const spare = reinterpret_cast<T*>(places + (Places ? 2 * all : 0));
    T* const last = Places ? spare + all : static_cast<T*>(lines.results);
    const T* const from = (is_first ? lines.elements : later % 2 == 0 ? spare : last) + start + first;

    const int own = warp * 32 * Each + threadIdx.x % 32;
    T elements[Each];
    u16 ranks[Each];
    const auto bin_of = [&](int k) { return own + 32 * k < size ? digit(elements[k], pass) : bins - 1; };
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      elements[k] = own + 32 * k < size ? from[own + 32 * k] : T();
    }
#pragma unroll
    for (int k = 0; k < Each; ++k) ranks[k] = rank_in_warp(bin_of(k), shared.starts[warp]);
    __syncthreads();

    const bool has_bin = threadIdx.x < bins;
    volatile u64* const published = counts + i64(ticket) * bins + threadIdx.x;
    u32 count = 0;
    for (int k = 0; k < warps && has_bin; ++k) count += shared.starts[k][threadIdx.x];
    if (has_bin && first > 0) *published = u64(2 * pass + 1) << 56 | count;
    const u32 in_tile = fm::sum_before<bins>(count, shared);
    for (u32 k = 0, next = in_tile; k < warps && has_bin; ++k) {
      const u32 of_warp = shared.starts[k][threadIdx.x];
      shared.starts[k][threadIdx.x] = next;
      next += of_warp;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      ranks[k] += shared.starts[warp][bin_of(k)];
      shared.elements[ranks[k]] = elements[k];
    }

    u64 in_line = 0;
    if (first == 0) in_line = fm::sum_before<bins>(has_bin ? tallies[pass * bins + threadIdx.x] : 0, shared);
    if (has_bin) {
      if (first > 0) in_line = count_before(published, pass);
      *published = u64(2 * pass + 2) << 56 | (in_line + count);
      shared.moves[threadIdx.x] = start + in_line - in_tile;
    }
    __syncthreads();

    u8 digits[Each];
    T* const to = later % 2 == 0 ? last : spare;
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      const int at = k * Threads + threadIdx.x;
      const T element = shared.elements[at];
      digits[k] = digit(element, pass);
      if (at < size && (!Places || later > 0)) to[shared.moves[digits[k]] + at] = element;
    }
    if constexpr (Places) {
      const Place* const old_places = places + (1 - later % 2) * all + start + first;
      __syncthreads();
#pragma unroll
      for (int k = 0; k < Each; ++k) {
        const int at = own + 32 * k;
        shared.places[ranks[k]] = is_first || at >= size ? Place(first + at) : old_places[at];
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < Each; ++k) {
        const int at = k * Threads + threadIdx.x;
        const i64 target = shared.moves[digits[k]] + at;
        if (at < size && later == 0) static_cast<i64*>(lines.results)[target] = shared.places[at];
        if (at < size && later > 0) places[later % 2 * all + target] = shared.places[at];
      }
    }
  }
};

// RadixSelect: eleven bits in each pass, from the highest, for `Together` ranks of a line at a time. Each has in the
// workspace the least key that it may be, how many of the keys from there on come before it, and tallies.
template <class T, int Threads, int Together>
struct RadixSelect {
  using Key = fm::OrderKey<T>;
  static constexpr int bins = 2048, words_each = 2 + bins;

  struct Shared {
    u32 tallies[Together * bins];
    u64 scratch[Threads / 32];
  };

  __device__ static int open_bits(i64 pass) { return fm::maximum(8 * int(sizeof(T)) - 11 * int(pass), 0); }

  __device__ static void tally(const fm::Lines<T>& lines, Shared& shared) {
    const i64 group = blockIdx.x / lines.blocks;
    u64* const words = lines.workspace + group * Together * words_each;
    const int apart = lines.pass == 0 ? 1 : Together, shift = open_bits(lines.pass + 1);
    const Key span = ~Key(0) >> (8 * sizeof(Key) - open_bits(lines.pass));
    Key least[Together];
#pragma unroll
    for (int j = 0; j < Together; ++j) least[j] = Key(words[j * words_each]);
    for (int k = threadIdx.x; k < apart * bins; k += Threads) shared.tallies[k] = 0;
    __syncthreads();
    fm::visit_piece<Threads>(lines, group % lines.count, blockIdx.x % lines.blocks, [&](T x) {
#pragma unroll
      for (int j = 0; j < Together; ++j) {
        const Key above = fm::order_key(x) - least[j];
        if (j < apart && above <= span) atomicAdd(&shared.tallies[j * bins + u32(above >> shift)], 1u);
      }
    });
    __syncthreads();
    for (int k = threadIdx.x; k < Together * bins; k += Threads) {
      const u32 count = shared.tallies[k % (apart * bins)];
      if (count != 0) atomicAdd(words + k / bins * words_each + 2 + k % bins, u64(count));
    }
  }

  __device__ static void narrow(const fm::Lines<T>& lines, Shared& shared) {
    constexpr int each = bins / Threads;
    const i64 group = blockIdx.x / Together, number = group / lines.count * Together + blockIdx.x % Together;
    if (number >= lines.selected) return;
    const i64 at = number * lines.count + group % lines.count;
    u64* const words = lines.workspace + i64(blockIdx.x) * words_each;
    const u64 least = words[0], rank = lines.ranks[at] - words[1];
    u64 tallies[each], count = 0;
#pragma unroll
    for (int k = 0; k < each; ++k) {
      count += tallies[k] = words[2 + threadIdx.x * each + k];
      words[2 + threadIdx.x * each + k] = 0;
    }
    u64 before = fm::sum_before<Threads>(count, shared);
#pragma unroll
    for (int k = 0; k < each; before += tallies[k++]) {
      if (rank - before >= tallies[k]) continue;
      words[0] = least + (u64(threadIdx.x * each + k) << open_bits(lines.pass + 1));
      words[1] += before;
      static_cast<T*>(lines.results)[at] = fm::with_order_key<T>(Key(words[0]));
    }
  }
};
