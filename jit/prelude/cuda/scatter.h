// Updating elements that other threads may be updating too.

// fold_by_swapping: the update of an element that has no atomic instruction, through the word that holds it
template <class Fold, class T>
__device__ inline void fold_by_swapping(T* element, T value) {
  using Word = decltype(fm::as_unsigned(value));
  Word* const word = reinterpret_cast<Word*>(u64(element) & ~u64(sizeof(Word) - 1));
  const int place = u64(element) % sizeof(Word) / sizeof(T);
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
    atomicAdd(reinterpret_cast<decltype(fm::as_unsigned(value))*>(element), fm::as_unsigned(value));
  } else {
    fm::fold_by_swapping<Fold>(element, value);
  }
}
