// Updating elements that other threads may be updating too.

// fold_by_swapping: the update of an element that has no atomic instruction, through the word that holds it
template <class Fold, class T>
__device__ inline void fold_by_swapping(T* element, T value) {
  using Word = decltype(fm::as_unsigned(value));
  const int place = u64(element) % sizeof(Word) / sizeof(T);
  Word* const word = reinterpret_cast<Word*>(element - place);  // so that the compiler knows which memory it is in
  for (Word expected = *static_cast<volatile Word*>(word);;) {
    auto parts = fm::bit_cast<fm::Pack<T, sizeof(Word) / sizeof(T)>>(expected);
    parts[place] = Fold::of(parts[place], value);
    if (fm::bit_cast<Word>(parts) == expected) return;  // as most values leave a minimum or a maximum
    const Word found = atomicCAS(word, expected, fm::bit_cast<Word>(parts));
    if (found == expected) return;
    expected = found;
  }
}

// add_compensated_into: adds term.re to a sum in memory, whose im collects what the roundings lose; atomically
__device__ inline void add_compensated_into(complex128* element, complex128 term) {
  const double error = fm::rounding_error(atomicAdd(&element->re, term.re), term.re);
  if (error != 0) atomicAdd(&element->im, error);
}

// changes_nothing: whether a value is an integer 0 in a sum, as most lower digits in fixed point are
template <class Fold, class T>
__device__ inline bool changes_nothing(T value) {
  if constexpr (fm::is_same<Fold, fm::Sum> && !fm::is_floating<T>) return value == 0;
  return false;
}

// fold_into: combines a value with an element in memory, atomically
template <class Fold, class T>
__device__ inline void fold_into(T* element, T value) {
  if constexpr (fm::is_same<Fold, fm::Max> && (fm::is_same<T, i32> || fm::is_same<T, i64>)) {
    atomicMax(element, value);
  } else if constexpr (!fm::is_same<Fold, fm::Sum>) {
    fm::fold_by_swapping<Fold>(element, value);
  } else if constexpr (fm::is_same<T, fm::complex<float>> || fm::is_same<T, fm::complex<double>>) {
    fold_into<Fold>(&element->re, value.re);
    fold_into<Fold>(&element->im, value.im);
  } else if constexpr (fm::is_same<T, float>) {
    // The atomic instruction takes subnormal numbers for 0, which can change the sum only if the value is tiny.
    value > 0x1p-100f || value < -0x1p-100f ? void(atomicAdd(element, value))
                                            : fm::fold_by_swapping<Fold>(element, value);
  } else if constexpr (fm::is_same<T, double>) {
    atomicAdd(element, value);
  } else if constexpr (sizeof(T) >= 4) {
    using Word = decltype(fm::as_unsigned(value));
    if (!fm::changes_nothing<Fold>(value)) atomicAdd(reinterpret_cast<Word*>(element), Word(value));
  } else {
    fm::fold_by_swapping<Fold>(element, value);
  }
}

// keep_greatest: puts a positive value in its place among the `Count` greatest so far, atomically
template <int Count>
__device__ inline void keep_greatest(i32* kept, i32 value) {
  if (value < static_cast<volatile i32*>(kept)[Count - 1]) return;
  for (int k = 0; k < Count && value > 0; ++k) value = fm::minimum(atomicMax(kept + k, value), value);
}

// Slots: elements in shared memory, into which the threads of a block fold
template <class Fold, class T, int Count, bool InHalves = fm::is_same<Fold, fm::Sum> && sizeof(T) == 8>
struct Slots {
  alignas(8) T elements[Count];
  __device__ void clear(int slot) { elements[slot] = Fold::template identity<T>(); }
  __device__ void fold(int slot, T value) { fm::fold_into<Fold>(elements + slot, value); }
  __device__ T operator[](int slot) const { return elements[slot]; }
};
template <class Fold, class T, int Count>
struct Slots<Fold, T, Count, true> {
  u32 low[Count], high[Count];  // shared memory adds only 32 bits at once
  __device__ void clear(int slot) { low[slot] = high[slot] = 0; }
  __device__ void fold(int slot, T value) {
    const u32 before = atomicAdd(low + slot, u32(value));
    const u32 rest = u32((u64(value) + before) >> 32);
    if (rest != 0) atomicAdd(high + slot, rest);
  }
  __device__ T operator[](int slot) const { return T(u64(high[slot]) << 32 | low[slot]); }
};

// Tally: what a block scatters to at most `Places` places, with `Copies` of each so that threads seldom meet
template <class Fold, class T, int Threads, int Places, int Copies>
struct Tally {
  static constexpr int stride = Places + 1;  // which puts the copies of a place in different banks
  fm::Slots<Fold, T, stride * Copies> slots;
  __device__ void clear() {
    for (int slot = threadIdx.x; slot < stride * Copies; slot += Threads) slots.clear(slot);
    __syncthreads();
  }
  __device__ void fold(T*, int place, T value) {
    if (!fm::changes_nothing<Fold>(value)) slots.fold(threadIdx.x % Copies * stride + place, value);
  }
  __device__ void pass_on(T* array) {
    __syncthreads();
    for (int place = threadIdx.x; place < Places; place += Threads) {
      T all = Fold::template identity<T>();
      for (int copy = 0; copy < Copies; ++copy) all = Fold::of(all, slots[copy * stride + place]);
      if (all != Fold::template identity<T>()) fm::fold_into<Fold>(array + place, all);
    }
  }
};

// StripTally: the same for places in rows of `Row`, of which a block has a strip of `Width` columns from `first` on
template <class Fold, class T, int Threads, int Places, int Row, int Width>
struct StripTally {
  fm::Slots<Fold, T, Places> slots;
  __device__ void clear() {
    for (int slot = threadIdx.x; slot < Places; slot += Threads) slots.clear(slot);
    __syncthreads();
  }
  __device__ void fold(T*, u32 place, T value) {
    if (!fm::changes_nothing<Fold>(value)) slots.fold(place / Row * Width + threadIdx.x % Width, value);
  }
  __device__ void pass_on(T* first) {
    __syncthreads();
    for (int slot = threadIdx.x; slot < Places; slot += Threads) {
      if (slots[slot] != Fold::template identity<T>())
        fm::fold_into<Fold>(first + slot / Width * Row + slot % Width, slots[slot]);
    }
  }
};

// TaggedTally: the same for the first place to ask for each slot, as one that many values go to will be
template <class Fold, class T, int Threads, int Count, bool LooksFirst>
struct TaggedTally {
  fm::Slots<Fold, T, Count> slots;
  i32 places[Count];
  __device__ void clear() {
    for (int slot = threadIdx.x; slot < Count; slot += Threads) slots.clear(slot), places[slot] = -1;
    __syncthreads();
  }
  __device__ void fold(T* array, int place, T value) {
    if (fm::changes_nothing<Fold>(value)) return;
    const int slot = u32(place) * 0x9e3779b1u / u32(0x100000000 / Count);
    i32 owner = static_cast<volatile i32*>(places)[slot];
    if (owner < 0) owner = atomicCAS(places + slot, -1, place);
    if (owner < 0 || owner == place) return slots.fold(slot, value);
    // What this sees may be out of date, but an extreme never moves back.
    if constexpr (LooksFirst && !fm::is_floating<T>) {
      const T seen = array[place];
      if (Fold::of(seen, value) == seen) return;
    }
    fm::fold_into<Fold>(array + place, value);
  }
  __device__ void pass_on(T* array) {
    __syncthreads();
    for (int slot = threadIdx.x; slot < Count; slot += Threads) {
      if (places[slot] >= 0) fm::fold_into<Fold>(array + places[slot], slots[slot]);
    }
  }
};
