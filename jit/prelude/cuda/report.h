// Telling the host of a failure.

// report: whether a mark is not 0; the flag keeps the largest of those that are used
__device__ inline bool report(u32 mark, bool used, u32* flag) {
  if (used && mark != 0 && mark > *flag) atomicMax(flag, mark);
  return mark != 0;
}
