// Running folds. `carry` is the fold of what came before in the row.
//
// However a row is cut up, each piece starts from the very number that the piece before it ends with. Rounding keeps
// order, so a running sum then never moves against the sign of its term.

// scan_thread: for a row within one thread, in short runs that need not wait for each other
template <class Fold, class T, int Lanes, int Repeat>
__device__ inline void scan_thread(fm::Pack<T, Lanes> (&row)[Repeat], T& carry) {
  constexpr int run = Lanes < 8 ? Lanes : 8;
  T start = carry;
  for (int r = 0; r < Repeat; ++r) {
    for (int first = 0; first < Lanes; first += run) {
      T running = Fold::template identity<T>();
      for (int lane = first; lane < first + run; ++lane) {
        running = Fold::of(running, row[r][lane]);
        row[r][lane] = Fold::of(start, running);
      }
      start = Fold::of(start, running);
    }
  }
  carry = start;
}

// settle: moves `carry` into `base`, but for the rounding error, so that a long running sum stays accurate
template <class T>
__device__ inline void settle(T& base, T& carry) {
  const T error = fm::rounding_error(base, carry);
  base = fm::add(base, carry);
  carry = error;
}
