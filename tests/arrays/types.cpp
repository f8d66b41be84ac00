// The type rules, which hold at compile time, and the 16-bit floats on the host.

#include <cmath>

#include "support/expect.hpp"

using namespace fusemat;

namespace {

using std::int16_t, std::int64_t, std::int8_t, std::uint16_t, std::uint64_t, std::uint8_t;
using ComplexF = std::complex<float>;
using ComplexD = std::complex<double>;

template <class T>
const Vector<T>& of();

template <class A, class B, class Sum>
constexpr bool promotes = yields<Sum, decltype(of<A>() + of<B>())> && yields<Sum, decltype(of<B>() + of<A>())>;

// Between arrays, as in NumPy.
static_assert(promotes<bool, bool, bool> && promotes<bool, uint8_t, uint8_t> && promotes<int8_t, int, int>);
static_assert(promotes<uint8_t, int8_t, int16_t> && promotes<unsigned, int, int64_t> && promotes<uint16_t, int, int>);
static_assert(promotes<uint64_t, int8_t, double> && promotes<int16_t, float, float> && promotes<int, float, double>);
static_assert(promotes<float, ComplexF, ComplexF> && promotes<double, ComplexF, ComplexD>);
static_assert(promotes<int, ComplexF, ComplexD> && promotes<long long, char, int64_t>);

// 16-bit floats compute as float, and move about as themselves.
static_assert(promotes<float16, float16, float> && promotes<float16, bfloat16, float> &&
              promotes<float16, int, double>);
static_assert(yields<float, decltype(-of<bfloat16>())> && yields<float, decltype(+of<float16>())>);
static_assert(yields<float, decltype(sum(of<float16>()))> && yields<float, decltype(max(of<float16>()))>);
static_assert(yields<float, decltype(dot(of<bfloat16>(), of<bfloat16>()))>);
static_assert(yields<float16, decltype(of<float16>()(0))> &&
              yields<float16, decltype(stack(of<float16>(), of<float16>()))>);

// Scalars are weak, but one of a higher kind than every array keeps its type.
static_assert(yields<float, decltype(of<float>() * 0.5)> && yields<uint8_t, decltype(of<uint8_t>() + 1)>);
static_assert(yields<int, decltype(of<int>() + 1ULL)> && yields<ComplexF, decltype(of<ComplexF>() * ComplexD{})>);
static_assert(yields<float, decltype(of<bool>() * 0.5F)> && yields<float, decltype(of<int64_t>() * 0.5F)>);
static_assert(yields<double, decltype(of<int8_t>() * 0.5)> && yields<ComplexD, decltype(of<double>() * ComplexF{})>);
static_assert(yields<int, decltype(where(of<bool>(), 1, 0))> && yields<float, decltype(where(of<double>(), 1.F, 0))>);
static_assert(yields<int64_t, decltype(where(of<bool>(), std::size_t{1}, -1))>);

// Each operation's own rule.
static_assert(yields<float, decltype(sqrt(of<uint8_t>()))> && yields<double, decltype(sqrt(of<int>()))>);
static_assert(yields<int, decltype(of<int>() / 2)> && yields<int8_t, decltype(of<bool>() << of<bool>())>);
static_assert(yields<float, decltype(abs(of<ComplexF>()))> && yields<bool, decltype(of<float>() && 2)>);
static_assert(yields<int64_t, decltype(sum(of<bool>()))> && yields<uint64_t, decltype(cumsum(of<uint8_t>()))>);
static_assert(yields<double, decltype(mean(of<uint8_t>()))> && yields<float, decltype(var(of<ComplexF>()))>);

// Implicit conversion keeps to NumPy's same_kind, and to the rank.
static_assert(std::is_convertible_v<Vector<double>, Vector<float16>> &&
              std::is_convertible_v<Vector<uint8_t>, Vector<int>>);
static_assert(!std::is_convertible_v<Vector<float>, Vector<int>> &&
              !std::is_convertible_v<Vector<int>, Vector<unsigned>>);
static_assert(!std::is_convertible_v<Vector<ComplexF>, Vector<double>> &&
              !std::is_convertible_v<Vector<int>, Matrix<int>>);

// The type carries borrowing through reductions and indexing.
using Borrowing = const Span<const float, 2>&;
static_assert(decltype(sum(exp(std::declval<Borrowing>()), axis(0))(1))::borrows);
static_assert(!decltype(eval(std::declval<Borrowing>()))::borrows);

static_assert(std::is_nothrow_move_assignable_v<Matrix<float>> && !std::is_copy_constructible_v<Random>);
static_assert(sizeof(float16) == 2 && std::is_trivial_v<bfloat16>);

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("16-bit floats have their standard bits") {
    CHECK(float16(1).bits() == 0x3C00);
    CHECK(float16(-65504).bits() == 0xFBFF);
    CHECK(float16(65520).bits() == 0x7C00);
    CHECK(float16(0x1p-24).bits() == 0x0001);
    CHECK(float16(-0.0).bits() == 0x8000);
    CHECK(bfloat16(1).bits() == 0x3F80);
    CHECK(bfloat16(0x1p-133).bits() == 0x0001);
    CHECK(bfloat16(1e300).bits() == 0x7F80);
    CHECK(std::isnan(float{float16(NAN)}));
    CHECK(float{bfloat16(-INFINITY)} == -INFINITY);
  }

  TEST_CASE_TEMPLATE("16-bit floats round once, to nearest even", T, float16, bfloat16) {
    int faults = 0;
    for (std::uint16_t bits = 0; bits + 1 < T(INFINITY).bits(); ++bits) {
      const double low = T::from_bits(bits);
      const double high = T::from_bits(bits + 1);
      const double middle = (low + high) / 2;
      faults += T(low).bits() != bits;
      faults += T(std::nextafter(middle, low)).bits() != bits;
      faults += T(middle).bits() != bits + bits % 2;
      faults += T(std::nextafter(middle, high)).bits() != bits + 1;
    }
    CHECK(faults == 0);
  }
}
