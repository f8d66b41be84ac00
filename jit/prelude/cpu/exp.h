// Exponentials for the CPU, and the functions built on them.
//
// Like log.h and trig.h, they have no branch and no call, so that a loop over them vectorises, and gives the bits that
// a single call gives. The polynomials are minimax fits for relative error over the intervals stated.

// Reduced: the number n * log(base) + rest, where n is whole
template <class T>
struct Reduced {
  T n_in_low_bits;  // the sum of n and fm::rounder
  T rest;
};

// rounder: adding this rounds to a whole number n, and leaves n plus twice the exponent bias in the low bits
template <class T>
constexpr T rounder = T(sizeof(T) == 4 ? 0x1.8p23 + 254 : 0x1.8p52 + 2046);

// power_of_two: the number whose exponent field is the low bits of `field`
template <class T, class Bits>
__device__ inline T power_of_two(Bits field) {
  return fm::bit_cast<T>(field << (sizeof(T) == 4 ? 23 : 52));
}

// times_power_of_two: x * 2^n in two steps, so that the result may be subnormal or infinite
template <class T>
__device__ inline T times_power_of_two(T x, T n_in_low_bits) {
  const auto both = fm::bits_of(n_in_low_bits), first = both >> 1;
  return x * fm::power_of_two<T>(first) * fm::power_of_two<T>(both - first);
}

// reduce_by_log_2: x as n * log(2) + rest, where |rest| <= log(2) / 2
template <class T>
__device__ inline fm::Reduced<T> reduce_by_log_2(T x) {
  const T n_in_low_bits = fm::multiply_add(x, fm::log2_e<T>, fm::rounder<T>);
  const T n = n_in_low_bits - fm::rounder<T>;
  const T nearly = fm::multiply_add(n, -fm::log_2_high<T>, x);
  return {n_in_low_bits, fm::multiply_add(n, -fm::log_2_low<T>, nearly)};
}

// small_expm1: exp(x) - 1, for |x| <= log(2) / 2
__device__ inline float small_expm1(float x) {
  return fm::multiply_add(x * x, fm::polynomial(x, 0.49999997f, 0.16666546f, 0.041667435f, 0.008366259f, 0.0013870646f),
                          x);
}
__device__ inline double small_expm1(double x) {
  const double tail =
      fm::polynomial(x, 0.5, 0.16666666666666677, 0.04166666666666669, 0.008333333333321799, 0.0013888888888888837,
                     0.00019841269885304097, 2.4801587289078183e-05, 2.755724521778191e-06, 2.7557321158678057e-07,
                     2.5108656635694326e-08, 2.089635442293436e-09);
  return fm::multiply_add(x * x, tail, x);
}

// small_exp2: 2^x, for |x| <= 1 / 2
__device__ inline float small_exp2(float x) {
  return fm::polynomial(x, 1.f, 0.6931472f, 0.24022648f, 0.0555036f, 0.009618506f, 0.0013390806f, 0.00015326461f);
}

// exponential: exp(x)
template <class T>
__device__ inline T exponential(T x) {
  const T limit = sizeof(T) == 4 ? 105 : 750;
  const auto [n, rest] = fm::reduce_by_log_2(fm::within(x, limit));
  return fm::times_power_of_two(1 + fm::small_expm1(rest), n);
}

// hyperbolic_tangent: tanh(x), as e / (e + 2) where e is exp(2 |x|) - 1
template <class T>
__device__ inline T hyperbolic_tangent(T x) {
  const auto [n, rest] = fm::reduce_by_log_2(fm::at_most(2 * ::fabs(x), T(40)));
  const T scale = fm::power_of_two<T>(fm::bits_of(n) - (sizeof(T) == 4 ? 127 : 1023));
  const T e = fm::multiply_add(scale, fm::small_expm1(rest), scale - 1);
  return ::copysign(e / (e + 2), x);
}

// ::exp, ::expf: e to the power x
__device__ inline float expf(float x) { return fm::exponential(x); }
__device__ inline float exp(float x) { return fm::exponential(x); }
__device__ inline double exp(double x) { return fm::exponential(x); }

// ::tanh, ::tanhf: the hyperbolic tangent
__device__ inline float tanhf(float x) { return fm::hyperbolic_tangent(x); }
__device__ inline float tanh(float x) { return fm::hyperbolic_tangent(x); }
__device__ inline double tanh(double x) { return fm::hyperbolic_tangent(x); }

// tanh: the hyperbolic tangent
__device__ inline float tanh(float x) { return ::tanhf(x); }

// ::exp2, ::exp2f: 2 to the power x
__device__ inline float exp2f(float x) {
  const float bounded = fm::within(x, 152.f), n = bounded + fm::rounder<float>;
  return fm::times_power_of_two(fm::small_exp2(bounded - (n - fm::rounder<float>)), n);
}
__device__ inline float exp2(float x) { return exp2f(x); }
extern "C" double exp2(double) noexcept;

// ::expm1, ::expm1f: exp(x) - 1
__device__ inline float expm1f(float x) {
  const auto [n, rest] = fm::reduce_by_log_2(fm::at_least(fm::at_most(x, 89.f), -20.f));
  const float half_scale = fm::power_of_two<float>(fm::bits_of(n) - 128);  // 2^n itself may overflow
  const float half = fm::multiply_add(half_scale, fm::small_expm1(rest), half_scale - 0.5f);
  return __builtin_fabsf(x) < 0x1p-25f ? x : 2 * half;
}
__device__ inline float expm1(float x) { return expm1f(x); }
extern "C" double expm1(double) noexcept;

// ::erf, ::erff: the error function, from one fit below 0.875, and one of log2(erfc(x)) from there to 4
__device__ inline float erff(float x) {
  const float size = fm::at_most(__builtin_fabsf(x), 4.f);
  const float tail =
      fm::polynomial(size * size, 0.12837915f, -0.37612507f, 0.112819605f, -0.026772043f, 0.005001376f, -0.000603366f);
  const float log2_erfc = fm::polynomial(size, -0.00019270611f, -1.6272678f, -0.9186177f, -0.15051265f, 0.032345444f,
                                         -0.004461199f, 0.0002899708f);
  const float n = log2_erfc + fm::rounder<float>, scale = fm::power_of_two<float>(fm::bits_of(n) - 127);
  const float far = fm::multiply_add(-scale, fm::small_exp2(log2_erfc - (n - fm::rounder<float>)), 1.f);
  return __builtin_copysignf(size < 0.875f ? fm::multiply_add(size, tail, size) : far, x);
}
__device__ inline float erf(float x) { return erff(x); }
extern "C" double erf(double) noexcept;
