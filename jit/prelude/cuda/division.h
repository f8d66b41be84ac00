// Dividing many floats by one, to the bits of `/`. The card's own division has a branch for each.

// for_each: visits a value, or every element of a pack or an array
template <class Visit>
__device__ inline void for_each(float& element, Visit visit) {
  visit(element);
}
template <int Lanes, class Visit>
__device__ inline void for_each(fm::Pack<float, Lanes>& pack, Visit visit) {
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) visit(pack[lane]);
}
template <class Part, int Count, class Visit>
__device__ inline void for_each(Part (&parts)[Count], Visit visit) {
#pragma unroll
  for (int k = 0; k < Count; ++k) for_each(parts[k], visit);
}

// divide_all: one correction of the product with the reciprocal rounds correctly, far from underflow and overflow
template <class Dividends>
__device__ inline void divide_all(Dividends& dividends, float divisor) {
  float least = ::fabsf(divisor), most = least;
  fm::for_each(dividends, [&](float x) { least = ::fminf(least, ::fabsf(x)), most = ::fmaxf(most, ::fabsf(x)); });
  if (least > 0x1p-60f && most < 0x1p60f) {
    const float reciprocal = 1 / divisor;
    fm::for_each(dividends, [&](float& x) {
      const float estimate = x * reciprocal;
      x = ::fmaf(::fmaf(-estimate, divisor, x), reciprocal, estimate);
    });
  } else {
    fm::for_each(dividends, [&](float& x) { x /= divisor; });
  }
}
