// The phrases that docs/phrasebook.md gives for the Python array API standard, where they are more than another name.

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>

#include "support/counts.hpp"
#include "support/expect.hpp"

using namespace fusemat;

namespace {

constexpr float inf = HUGE_VALF;
using Complex = std::complex<float>;

}  // namespace

TEST_CASE("logaddexp") {
  const Vector<float> a{NAN, inf, inf, 1, -inf, -inf, 1000, 0};
  const Vector<float> b{inf, inf, -inf, inf, -inf, 2, 1000, -30};
  Expect expect;
  expect.near(logaddexp(a, b), {NAN, inf, inf, inf, -inf, 2, 1000.693147, 0});
  expect.near(logaddexp(a(-1), b.span()(-1)) * 1e13F, 0.935762);
  expect.near(logaddexp(1, Matrix<std::uint8_t>{{0}, {2}}), {{1.3132617}, {2.3132617}});
  expect(logaddexp(Vector<double>{}, 1), {});
  CHECK_REFUSED(ShapeError, "logaddexp: the shapes {8} and {2} do not broadcast", logaddexp(a, ones<int>(2)));
}

TEST_CASE("complex trigonometry, by its public names") {
  const Vector<Complex> z{{0.5, -0.25}};
  Expect expect;
  expect.near(sin(z) / cos(z) - tan(z) + sinh(z) / cosh(z) - tanh(z), {0});
  expect.near(asin(sin(z)) + acos(cos(z)) + atan(tan(z)), 3 * z);
  expect.near(asinh(sinh(z)) + acosh(cosh(z)) + atanh(tanh(z)), 3 * z);
  expect.near(log1p(expm1(z)) + log2(pow(2, z)) + log10(pow(10, z)), 3 * z);
}

TEST_CASE("element-wise phrases") {
  const Vector<float> a{-0.F, -inf, 2.5};
  const Vector<Complex> z{{2.5, -1.5}, {NAN, 0.75}};
  Expect expect;
  expect(1 / a, {-inf, -0.F, 0.4});
  expect((!a) != (!Vector<int>{7, 7, 0}), {true, false, true});
  expect(mod(Vector<int>{-7, 7}, -4), {-3, -1});
  expect(make_complex(rint(real(z)), rint(imag(z))), {Complex{2, -2}, Complex{NAN, 1}});
  expect(pow(a, Scalar<float>(0.5))(range(0, 2)), {0, inf});
  expect(clip(Vector<float>{NAN, 1, 1}, Vector<float>{0, NAN, 0}, Vector<float>{2, 2, NAN}), {NAN, NAN, NAN});
}

TEST_CASE("phrases that make and arrange arrays") {
  const Matrix<int> m{{0, 5, 0}, {6, 0, 7}};
  const Vector<int> v{3, 1, 2};
  CHECK(launches_of([&] { CHECK(broadcast_to(v, (v + m).shape()).shape() == m.shape()); }) == 0);

  Expect expect;
  expect(linspace(0, 1, 4 + 1)(range(0, -1)), {0, 0.25, 0.5, 0.75});
  const Vector<std::int64_t> k = nonzero(reshape(m, -1));
  expect(k / m.cols(), {0, 1, 1});
  expect(k % m.cols(), {1, 0, 2});
  expect(searchsorted(v(Vector<int>{1, 2, 0}), v), {2, 0, 1});
  expect(pad(cumsum(v), {{1, 0}}), {0, 3, 4, 6});
  expect(pad(cumprod(v), {{1, 0}}, 1), {1, 3, 3, 6});
  expect(diff(concatenate(Vector<int>{0}, v, Vector<int>{9})), {3, -2, 1, 7});
}

TEST_CASE("phrases for products and types") {
  const Matrix<Complex> z{{{0, 1}, 2}};
  const Array<int, 3> a = counting<int>({2, 2, 2});
  Expect expect;
  expect(sum(conj(z) * z, axis(-1)), {5});
  expect(tensordot(a, a, axes(-2, -1), axes(0, 1)), {{28, 34}, {76, 98}});
  static_assert(std::same_as<decltype(Vector<std::uint8_t>{} + Vector<std::int8_t>{})::value_type, std::int16_t>);
}

TEST_CASE("special cases of the standard's statistics") {
  const Vector<float> empty;
  const Vector<float> flawed{1, NAN};
  Expect expect;
  expect(stack(sum(empty), prod(empty), mean(empty), var(empty), stddev(empty)), {0, 1, NAN, NAN, NAN});
  expect(stack(min(flawed), max(flawed), mean(flawed), var(flawed), stddev(flawed)), full(5, NAN));
  expect(var(ones<float>(1), ddof(1)), NAN);
  expect(stack(all_of(empty), any_of(empty), all_of(flawed)), {true, false, true});
}
