// Faults that random programs, or a close reading of the planner, brought to light.

#include "support/by_hand.hpp"
#include "support/expect.hpp"

using fm::axis;

TEST_CASE("a scatter may take its values or its indices from the array that it writes") {
  constexpr int count = 3000;
  const auto next = [](std::int64_t k) { return (k + 1) % count; };
  fm::Vector<int> a = counting<int>({count});
  put(a, tabulate<int>({count}, next), a, axis(0));
  check(a, tabulate<int>({count}, [](std::int64_t k) { return (k + count - 1) % count; }));

  fm::Vector<int> b = tabulate<int>({count}, next);
  scatter_add(b, b, fm::ones<int>({count}), axis(0));
  check(b, tabulate<int>({count}, [&](std::int64_t k) { return next(k) + 1; }));
}

TEST_CASE("matmul takes a batch of spans at strides that BLAS cannot follow") {
  const auto memory = by_hand::upload<float>({1, 0, 2, 0, 3, 0, 4, 0});
  auto* const first = reinterpret_cast<float*>(memory.get());
  const auto every_other = fm::span_on(fm::current_device(), first, {1, 2, 2}, fm::strides(8, 4, 2));
  check(matmul(every_other, counting<float>({1, 2, 2})), {{{4, 7}, {8, 15}}});
}

TEST_CASE("a loop of reductions that feed back makes source in proportion to its turns") {
  const auto source_size = [](int turns) {
    fm::Vector<double> x = counting<double>({100});
    for (int turn = 0; turn < turns; ++turn) x = x - max(x);
    return fm::source(x).size();
  };
  CHECK(source_size(80) < 3 * source_size(40));
}

TEST_CASE("a write to a span sees that it reads that span, whatever else is evaluated with it") {
  constexpr int count = 3000;
  fm::Vector<int> memory = counting<int>({count});
  const auto span = memory.mutable_span();
  fm::Vector<int> a = tabulate<int>({count}, [](std::int64_t) { return 0; });
  const fm::Scalar<int> still_to_be_read = a(0) + 1;
  a(1) = 0;
  span = (span + a)(fm::range(fm::none, fm::none, -1));
  check(memory, tabulate<int>({count}, [](std::int64_t k) { return count - 1 - k; }));
  CHECK(still_to_be_read.item() == 1);
}

TEST_CASE("the parts of a complex product are rounded before they are added") {
  using Complex = std::complex<double>;
  const auto element = [](std::int64_t k) { return Complex(1.0 / static_cast<double>(k + 3), 0.1); };
  const auto z = tabulate<Complex>({16, 6}, element);
  const auto w = tabulate<Complex>({16, 6}, [&](std::int64_t k) { return conj(element(k)); });
  check(imag(eval(z * w)), fm::zeros<double>({16, 6}));
}

TEST_CASE("the sign of a NaN does not reach the infinite part of a complex root") {
  const fm::Vector<float> unknown{NAN, -NAN};
  check(imag(sqrt(make_complex(-INFINITY, unknown))), {INFINITY, INFINITY});
}

TEST_CASE("a function gives the same bits where the compiler can tell its argument") {
  const auto functions = [](const auto& x) {
    return stack(cosh(x), sinh(x), tan(x), asin(x), acos(x), atan(x), asinh(x), acosh(x + 1), erfc(x), erf(x),
                 cbrt(x + x), tgamma(x), lgamma(x), exp(x), exp2(x), expm1(x), log1p(x), log10(x + x), sin(x), cos(x),
                 tanh(x), rsqrt(x + x), pow(x + x, x), atan2(x, x + x), fm::axis(0));
  };
  const fm::Vector<bool> flags{true, false, true};
  const auto check_both = [&](const auto& x) { check(functions(x), eval(functions(eval(x)))); };
  check_both(fm::cast<float>(flags));
  check_both(fm::cast<double>(flags));
  check_both(fm::cast<float>(fm::arange<int>(1) == fm::arange<int>(1)));
  const fm::Vector<float> real{2};
  check_both(imag(fm::cast<std::complex<float>>(real)));
}

TEST_CASE("a long formula inside a short reduction is not unrolled, which would take minutes to compile") {
  const fm::Matrix<float> start = counting<float>({8, 1024});
  const auto iterate = [&](int turns) {
    fm::Matrix<float> x = start;
    for (int turn = 0; turn < turns; ++turn) x = sin(x) + start;
    return x;
  };
  const auto is_unrolled = [&](int turns) {
    const std::string text = source(max(iterate(turns), fm::axis(0)));
    return text.find("#pragma unroll\n", text.find("__global__")) != std::string::npos;
  };
  CHECK(is_unrolled(2));
  CHECK_FALSE(is_unrolled(40));
  check(max(iterate(40), fm::axis(0)), max(eval(iterate(40)), fm::axis(0)));
}

TEST_CASE("a running sum that is stored in a narrower type") {
  const fm::Vector<int> terms = counting<int>({35});
  const fm::Vector<std::uint16_t> narrow =
      fm::cast<std::uint16_t>(fm::Vector<int>(fm::detail::scan(fm::detail::Fold::Sum, terms.node(), 0, {})));
  check(narrow, tabulate<std::uint16_t>({35}, [](std::int64_t k) { return k * (k + 1) / 2; }));
}
