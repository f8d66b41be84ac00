// The element types that C++ lacks, and questions about types. The format of these files is in prelude_parts.hpp.

// ::float16: IEEE 754 half precision, for storage
struct float16 {
  u16 bits;
};

// ::bfloat16: the upper half of a float, for storage
struct bfloat16 {
  u16 bits;
};

// ::complex64: two floats
using complex64 = fm::complex<float>;

// ::complex128: two doubles
using complex128 = fm::complex<double>;

// is_same: whether two types are one
template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

// is_floating: whether a built-in type holds fractions
template <class T>
constexpr bool is_floating = T(0.5f) != T(0.75f);

// is_signed: whether a built-in type holds negative values
template <class T>
constexpr bool is_signed = T(-1) < T(1);

// bit_cast: the same bytes as another type
template <class To, class From>
__device__ inline To bit_cast(From x) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both{x};
  return both.to;
}

// bits_of: the representation of a floating-point number
__device__ inline u32 bits_of(float x) { return fm::bit_cast<u32>(x); }
__device__ inline u64 bits_of(double x) { return fm::bit_cast<u64>(x); }

// highest: the value that none exceeds
template <class T>
__device__ inline T highest() {
  if constexpr (fm::is_floating<T>) {
    return fm::bit_cast<float>(0x7f800000);
  } else {
    return T(~u64(0) >> (64 - 8 * sizeof(T) + fm::is_signed<T>));
  }
}

// lowest: the value that none is below
template <class T>
__device__ inline T lowest() {
  if constexpr (fm::is_signed<T>) {
    return T(-fm::highest<T>() - 1);
  } else {
    return T(0);
  }
}

// not_a_number: a quiet NaN
__device__ inline float not_a_number() { return fm::bit_cast<float>(0x7fc00000); }
