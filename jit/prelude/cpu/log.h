// Logarithms and powers for the CPU, in the manner of exp.h.

// Factored: the number 2^exponent * (1 + fraction)
template <class T>
struct Factored {
  T exponent;
  T fraction;
};

// factor: a positive finite x, with 1 + fraction between sqrt(1 / 2) and sqrt(2)
template <class T>
__device__ inline fm::Factored<T> factor(T x) {
  constexpr int digits = sizeof(T) == 4 ? 23 : 52, bias = sizeof(T) == 4 ? 127 : 1023;
  constexpr T whole = T(u64(1) << digits);  // from here up, the low bits of a number are an integer
  const bool subnormal = x < T(sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022);
  const auto bits = fm::bits_of(subnormal ? x * whole : x), one = fm::bits_of(T(1));
  const auto field = (bits + (one - fm::bits_of(T(0.7071067811865476)))) >> digits;
  const T exponent = fm::bit_cast<T>(fm::bits_of(whole) | field) - (subnormal ? whole + bias + digits : whole + bias);
  return {exponent, fm::bit_cast<T>(bits + one - (field << digits)) - 1};
}

// log1p_tail: log(1 + f) - f, for the fraction of a Factored
__device__ inline float log1p_tail(float f) {
  return f * f *
         fm::polynomial(f, -0.49999988f, 0.33333325f, -0.2500161f, 0.20002013f, -0.1660843f, 0.14180596f, -0.132475f,
                        0.12914729f, -0.0762317f);
}
__device__ inline double log1p_tail(double f) {
  const double s = f / (2 + f), z = s * s, half_square = f * f / 2;  // log(1 + f) is 2 atanh(s)
  const double series =
      fm::polynomial(z, 0.6666666666666734, 0.3999999999941655, 0.28571428742062244, 0.22222198600378454,
                     0.18183563146540935, 0.15314076108448546, 0.14795731394123454);
  return fm::multiply_add(s, fm::multiply_add(z, series, half_square), -half_square);
}

// logarithm_or_limit: `result` where x is positive and finite, and elsewhere what any logarithm gives
template <class T>
__device__ inline T logarithm_or_limit(T x, T result) {
  const T not_positive = x == 0 ? fm::lowest<T>() : T(fm::not_a_number());
  const T positive = x == fm::highest<T>() ? x : result;
  return x > 0 ? positive : not_positive;
}

// logarithm: log(x) + correction, where the correction is tiny
template <class T>
__device__ inline T logarithm(T x, T correction = -T(0)) {
  const auto [exponent, fraction] = fm::factor(x);
  const T small = fm::multiply_add(exponent, fm::log_2_low<T>, fm::log1p_tail(fraction) + correction);
  return fm::logarithm_or_limit(x, fm::multiply_add(exponent, fm::log_2_high<T>, fraction + small));
}

// ::log, ::logf: the natural logarithm
__device__ inline float logf(float x) { return fm::logarithm(x); }
__device__ inline float log(float x) { return fm::logarithm(x); }
__device__ inline double log(double x) { return fm::logarithm(x); }

// ::log1p, ::log1pf: log(1 + x), corrected for the rounding of that sum
__device__ inline float log1pf(float x) {
  const float sum = 1 + x, result = fm::logarithm(sum, (x - (sum - 1)) / sum);
  return x == 0 ? x : result;
}
__device__ inline float log1p(float x) { return log1pf(x); }
extern "C" double log1p(double) noexcept;

// ::log2, ::log2f: the logarithm to base 2
__device__ inline float log2f(float x) {
  const auto [exponent, fraction] = fm::factor(x);
  const float high = 1.442695f, low = 1.925963e-08f;  // log2(e)
  const float small = fm::multiply_add(fm::log1p_tail(fraction), high, fraction * low);
  return fm::logarithm_or_limit(x, exponent + fm::multiply_add(fraction, high, small));
}
__device__ inline float log2(float x) { return log2f(x); }
extern "C" double log2(double) noexcept;

// ::log10, ::log10f: the logarithm to base 10
__device__ inline float log10f(float x) {
  const auto [exponent, fraction] = fm::factor(x);
  const float high = 0.4342945f, low = -1.010305e-08f;          // log10(e)
  const float two_high = 0x1.344p-2f, two_low = 4.605039e-06f;  // log10(2)
  const float tiny = fm::multiply_add(exponent, two_low, fraction * low);
  const float small = fm::multiply_add(fraction, high, fm::multiply_add(fm::log1p_tail(fraction), high, tiny));
  return fm::logarithm_or_limit(x, fm::multiply_add(exponent, two_high, small));
}
__device__ inline float log10(float x) { return log10f(x); }
extern "C" double log10(double) noexcept;

// positive_power: exp2(y * log2(x)), with enough extra digits for a float
__device__ inline float positive_power(float x, float y) {
  const auto [exponent, fraction] = fm::factor(x);
  const double s = fraction / (2.0 + fraction);
  const double series = fm::polynomial(s * s, 2.8853900817901468, 0.9617966732761725, 0.5770835960797379,
                                       0.4116721163861735, 0.3407403187985696);
  const double log2_x = fm::multiply_add<double>(s, series, fm::logarithm_or_limit(x, exponent));
  const double product = fm::within(y * log2_x, 200.0), n = product + fm::rounder<double>;
  const double rest = product - (n - fm::rounder<double>);
  const double mantissa = fm::polynomial(rest, 1.0, 0.6931472028551937, 0.24022647913645537, 0.05550332470957372,
                                         0.009618437355582286, 0.0013398874463076032, 0.00015353362496845196);
  return float(mantissa * fm::power_of_two<double>(fm::bits_of(n) - 1023));
}

// ::pow, ::powf: x to the power y
__device__ inline float powf(float x, float y) {
  const float base = __builtin_fabsf(x), general = fm::positive_power(base, y);
  const float size = ((y == 0) | (x == 1) | ((x == -1) & (y == y))) ? 1.f : general;
  const bool whole = __builtin_truncf(y) == y, even = 2 * __builtin_truncf(y / 2) == y;
  const float result = (whole & !even) ? __builtin_copysignf(size, x) : size;
  return ((x < 0) & (base != fm::highest<float>()) & !whole) ? fm::not_a_number() : result;
}
__device__ inline float pow(float x, float y) { return powf(x, y); }
extern "C" double pow(double, double) noexcept;
