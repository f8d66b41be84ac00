// Sines, cosines and distances for the CPU, in the manner of exp.h.

// negate_if_odd: x, or -x if the whole number n is odd
template <class T>
__device__ inline T negate_if_odd(T x, T n) {
  return fm::bit_cast<T>(fm::bits_of(x) ^ fm::bits_of(n + fm::rounder<T>) << (8 * sizeof(T) - 1));
}

// sine_or_cosine: that of the magnitude of any float x
__device__ inline float sine_or_cosine(float x, bool cosine) {
  // Three pieces of 1 / pi. They begin past the bits whose product with x is an even number, and the first two are
  // short enough for exact products.
  const float size = __builtin_fabsf(x);
  const auto times = [size](double small, double large, double larger, double largest) {
    const double lower = size < 0x1p54f ? small : large, upper = size < 0x1p114f ? larger : largest;
    return size * (size < 0x1p84f ? lower : upper);
  };
  const double first = times(0x1.45f306cp-2, 0x1.9391054p-31, 0x1.3f84eaep-62, 0x1.47d4d37p-91);
  const double second = times(0x1.c9c882ap-30, 0x1.4fe13abp-60, 0x1.a3ea69bp-90, 0x1.c0db628p-121);
  const double third =
      times(0x1.4fe13abe8fa9ap-60, 0x1.d1f534ddc0db6p-89, 0x1.7036d8a5664f1p-119, 0x1.5993c439041fep-149);
  const double lead = fm::multiply_add(-2.0, __builtin_rint(first / 2), first) + (cosine ? 0.5 : 0.0);
  const double n = __builtin_rint(lead + second + third), rest = lead - n + second + third;
  const double ratio = fm::polynomial(rest * rest, 3.1415926368953873, -5.167709684798269, 2.550069726322498,
                                      -0.5982421263433048, 0.07756038684662672);
  return float(fm::negate_if_odd(rest * ratio, n));
}

// ::sin, ::sinf: the sine
__device__ inline float sinf(float x) { return fm::sine_or_cosine(x, false) * __builtin_copysignf(1, x); }
__device__ inline float sin(float x) { return sinf(x); }
extern "C" double sin(double) noexcept;

// ::cos, ::cosf: the cosine
__device__ inline float cosf(float x) { return fm::sine_or_cosine(x, true); }
__device__ inline float cos(float x) { return cosf(x); }
extern "C" double cos(double) noexcept;

// small_sinpi: sin(pi * x), for |x| <= 1 / 2
__device__ inline float small_sinpi(float x) {
  return x * fm::polynomial(x * x, 3.1415927f, -5.1677203f, 2.550259f, -0.599367f, 0.07969464f);
}
__device__ inline double small_sinpi(double x) {
  return x * fm::polynomial(x * x, 3.141592653589793, -5.167712780049911, 2.5501640398725516, -0.5992645291717308,
                            0.0821458843189176, -0.007370411681386285, 0.000466212442737616, -2.1691782176537538e-05,
                            5.609427718351744e-07);
}

// on_circle: the cosine or the sine of a fraction of a turn
template <class T>
__device__ inline T on_circle(T turn, bool cosine) {
  const T ahead = cosine ? T(0.5f) : T(0), n = ::rint(2 * turn + ahead);
  return fm::negate_if_odd(fm::small_sinpi(2 * turn - (n - ahead)), n);
}

// distance_from_origin: sqrt(a * a + b * b), scaled so that the squares neither overflow nor vanish
template <class T>
__device__ inline T distance_from_origin(T a, T b) {
  const T x = ::fabs(a), y = ::fabs(b), larger = fm::at_least(x, y), smaller = fm::at_most(y, x);
  const T limit = T(sizeof(T) == 4 ? 0x1p50 : 0x1p450), step = T(sizeof(T) == 4 ? 0x1p90 : 0x1p700);
  const T scale = larger > limit ? 1 / step : larger < 1 / limit ? step : T(1);
  const T unscale = larger > limit ? step : larger < 1 / limit ? 1 / step : T(1);
  const T u = larger * scale, v = smaller * scale, result = ::sqrt(fm::multiply_add(u, u, v * v)) * unscale;
  return x == fm::highest<T>() || y == fm::highest<T>() ? fm::highest<T>() : result;
}

// ::hypot, ::hypotf: sqrt(a * a + b * b)
__device__ inline float hypotf(float a, float b) { return fm::distance_from_origin(a, b); }
__device__ inline float hypot(float a, float b) { return fm::distance_from_origin(a, b); }
__device__ inline double hypot(double a, double b) { return fm::distance_from_origin(a, b); }
