// Running minima and maxima of floating-point numbers. With its care for NaN and the signs of zeros, each step would
// take ten times as long as one on integers, so these are scanned in their place.

// scan_as_integers: with the magnitude of each negative number inverted, and NaN as the integer that wins
template <bool Greatest, class Fold, class Integer, class T, int Lanes, int Repeat>
__device__ inline void scan_as_integers(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
  const Integer magnitude = fm::highest<Integer>(), winner = Greatest ? magnitude : ~magnitude;
  const auto flipped = [=](Integer bits) { return bits < 0 ? bits ^ magnitude : bits; };
  const auto integer = [=](T x) { return x != x ? winner : flipped(fm::bit_cast<Integer>(x)); };
  Integer running = integer(carry);
  for (fm::Pack<T, Lanes>& pack : row) {
    fm::Pack<Integer, Lanes> integers;
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) integers[lane] = integer(pack[lane]);
    for (int lane = 0; lane < Lanes; ++lane) integers[lane] = running = Fold::of(running, integers[lane]);
#pragma omp simd
    for (int lane = 0; lane < Lanes; ++lane) pack[lane] = fm::bit_cast<T>(flipped(integers[lane]));
  }
  carry = row[Repeat - 1][Lanes - 1];
}

// seeks_greatest: only a fold that seeks an extreme has a `value`
template <class Fold>
struct seeks_greatest {};
template <>
struct seeks_greatest<fm::Min> {
  static constexpr bool value = false;
};
template <>
struct seeks_greatest<fm::Max> {
  static constexpr bool value = true;
};

// scan_thread: for those folds
template <class Fold, int Lanes, int Repeat, bool Greatest = fm::seeks_greatest<Fold>::value>
__device__ inline void scan_thread(fm::Pack<float, Lanes> (&row)[Repeat], float& carry) {
  fm::scan_as_integers<Greatest, Fold, i32>(row, carry);
}
template <class Fold, int Lanes, int Repeat, bool Greatest = fm::seeks_greatest<Fold>::value>
__device__ inline void scan_thread(fm::Pack<double, Lanes> (&row)[Repeat], double& carry) {
  fm::scan_as_integers<Greatest, Fold, i64>(row, carry);
}
