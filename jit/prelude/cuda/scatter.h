// Updating elements that other threads may be updating too.

// fold_by_swapping: the update of an element that has no atomic instruction, through the word that holds it
template <class Fold, class T>
__device__ inline void fold_by_swapping(T* element, T value) {
  u32* const word = reinterpret_cast<u32*>(u64(element) & ~u64(3));
  const int place = u64(element) % 4 / sizeof(T);
  for (u32 expected = 0;;) {
    auto parts = fm::bit_cast<fm::Pack<T, 4 / sizeof(T)>>(expected);
    parts[place] = Fold::of(parts[place], value);
    const u32 found = atomicCAS(word, expected, fm::bit_cast<u32>(parts));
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
  if constexpr (fm::is_same<Fold, fm::Max>) {
    atomicMax(element, value);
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
