// Telling the host of a failure.

// report: whether a mark is not 0; the flag keeps the largest of those that are used
__device__ inline bool report(u32 mark, bool used, u32* flag) {
  if (used && mark != 0) {
    u32 seen = __atomic_load_n(flag, __ATOMIC_RELAXED);
    while (seen < mark && !__atomic_compare_exchange_n(flag, &seen, mark, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
  return mark != 0;
}
