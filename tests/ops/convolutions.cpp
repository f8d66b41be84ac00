// `convolve`, `correlate` and `conv_layer`.

#include <cmath>

#include "support/counts.hpp"
#include "support/plain.hpp"

using namespace fusemat;

namespace {

template <class T, int Rank>
auto plain_convolution(const Array<T, Rank>& signal, const Array<T, Rank>& taps, conv_mode mode) {
  using Index = Shape<Rank>;
  const Plain a(signal);
  const Plain w(taps);
  Index shape = a.shape;
  Index first{};
  for (int k = 0; k < Rank; ++k) {
    if (mode == conv_mode::full) shape[k] += w.shape[k] - 1;
    if (mode == conv_mode::same) first[k] = (w.shape[k] - 1) / 2;
    if (mode == conv_mode::valid) {
      first[k] = std::min(a.shape[k], w.shape[k]) - 1;
      shape[k] = std::abs(a.shape[k] - w.shape[k]) + 1;
    }
  }
  return by_index<detail::ElementOf<decltype(signal * taps)>>(shape, [&](const Index& at) {
    double total = 0;
    for_each_index(w.shape, [&](const Index& tap) {
      Index from{};
      for (int k = 0; k < Rank; ++k) from[k] = first[k] + at[k] - tap[k];
      total += a(from) * w(tap);
    });
    return total;
  });
}

template <class T, int Rank>
void check_modes(const Array<T, Rank>& a, const Array<T, Rank>& w, std::initializer_list<conv_mode> modes) {
  Expect expect;
  for (const conv_mode mode : modes) {
    expect.near(convolve(a, w, mode), plain_convolution(a, w, mode));
    expect.near(correlate(a, w, mode), plain_convolution(a, flip(w), mode));
  }
}

template <class T, int Rank>
void check_layer(const Array<T, Rank>& input, const Array<T, Rank>& weights, const ConvOptions& options) {
  using Index = Shape<Rank>;
  constexpr int last = Rank - 1;
  const Plain x(input);
  const Plain w(weights);
  const auto along = [](const PerPlace& option, int k) { return option.numbers[k % option.numbers.size()]; };
  const auto source = [&](int k, std::int64_t place, std::int64_t tap) {
    return place * along(options.stride, k) + tap * along(options.dilation, k) - along(options.padding, k);
  };
  Index shape{x.shape[0]};
  shape[last] = w.shape[last];
  for (int k = 0; k < Rank - 2; ++k) {
    while (source(k, shape[k + 1], w.shape[k] - 1) < x.shape[k + 1] + along(options.padding, k)) ++shape[k + 1];
  }
  Index one_output = w.shape;
  one_output[last] = 1;
  const auto element = [&](const Index& at) {
    double total = 0;
    for_each_index(one_output, [&](Index tap) {
      Index from{at[0]};
      for (int k = 0; k < Rank - 2; ++k) from[k + 1] = source(k, at[k + 1], tap[k]);
      from[last] = at[last] / (w.shape[last] / options.groups.value) * w.shape[last - 1] + tap[last - 1];
      tap[last] = at[last];
      total += x(from) * w(tap);
    });
    return total;
  };
  Expect{}.near(conv_layer(input, weights, options), by_index<float>(shape, element));
}

}  // namespace

TEST_CASE("convolve and correlate give SciPy's results") {
  const Vector<int> a{1, 2, 3, 4, 5};
  const Vector<int> w{1, 10, 100, 1000};
  Expect expect;
  expect(convolve(a, w), {1, 12, 123, 1234, 2345, 3450, 4500, 5000});
  expect(convolve(a, w, conv_mode::same), {12, 123, 1234, 2345, 3450});
  expect(convolve(a, w, conv_mode::valid), {1234, 2345});
  expect(correlate(a, w), {1000, 2100, 3210, 4321, 5432, 543, 54, 5});
  expect(correlate(a, w, conv_mode::same), {2100, 3210, 4321, 5432, 543});
  expect(correlate(a, w, conv_mode::valid), {4321, 5432});
}

TEST_CASE("and so they do if the second is the larger") {
  const Vector<int> a{1, 2};
  const Vector<int> w{1, 10, 100, 1000};
  const Matrix<int> wide{{1, 2, 3}, {4, 5, 6}};
  const Matrix<int> tall{{1, 10}, {100, 1000}, {-1, -2}};
  Expect expect;
  expect(convolve(a, w), {1, 12, 120, 1200, 2000});
  expect(convolve(a, w, conv_mode::same), {12, 120});
  expect(convolve(a, w, conv_mode::valid), {12, 120, 1200});
  expect(correlate(a, w), {1000, 2100, 210, 21, 2});
  expect(correlate(a, w, conv_mode::same), {2100, 210});
  expect(correlate(a, w, conv_mode::valid), {2100, 210, 21});
  expect(convolve(wide, tall),
         {{1, 12, 23, 30}, {104, 1245, 2356, 3060}, {399, 4496, 5593, 5994}, {-4, -13, -16, -12}});
  expect(correlate(wide, tall, conv_mode::same), {{992, 2086, 3183}, {4010, 5421, 6532}});
}

TEST_CASE("correlate conjugates its second operand") {
  using Z = std::complex<float>;
  const Vector<Z> a{Z(1, 2), Z(0, 3)};
  const Vector<Z> w{Z(2, -1), Z(1, 0), Z(0, 1)};
  Expect expect;
  expect.near(convolve(a, w), {Z(4, 3), Z(4, 8), Z(-2, 4), Z(-3, 0)});
  expect.near(correlate(a, w), {Z(2, -1), Z(4, 2), Z(0, 8), Z(-3, 6)});
  expect.near(correlate(w, a), {Z(-3, -6), Z(0, -8), Z(4, -2), Z(2, 1)});
}

TEST_CASE("convolutions equal plain sums") {
  constexpr conv_mode full = conv_mode::full, same = conv_mode::same, valid = conv_mode::valid;
  check_modes(eighths<float>({700}), eighths<float>({37}, 1), {full, same, valid});
  check_modes(eighths<double>({6}), eighths<double>({91}, 1), {same, valid});
  check_modes(eighths<bfloat16>({41, 70}), eighths<bfloat16>({4, 7}, 1), {same, valid});
  check_modes(eighths<float>({3, 9}), eighths<float>({12, 4}, 1), {full, same});
  check_modes(eighths<float>({5, 6, 19}), eighths<float>({2, 1, 3}, 1), {full});
}

TEST_CASE("a vector slides along an axis") {
  const fm::Fusion fusion{on_then_off()};
  const Matrix<float> a{{1, 2, 3}, {4, 5, 6}};
  const Vector<float> w{1, 10};
  Expect expect;
  expect(convolve(a, w, axis(0)), {{1, 2, 3}, {14, 25, 36}, {40, 50, 60}});
  expect(correlate(a, w, conv_mode::valid, axis(-1)), {{21, 32}, {54, 65}});
  expect(convolve(a, Vector<float>{1, 10, 100}, axis(0), conv_mode::valid), {{14, 25, 36}, {140, 250, 360}});
  expect(convolve(a, Vector<float>{2}, axis(1)), 2 * a);
}

TEST_CASE("convolutions take any type, views, spans and empty axes") {
  const Vector<std::uint8_t> bytes{200, 100};
  const Matrix<float> m{{1, 2}, {3, 4}, {5, 6}};
  Expect expect;
  expect(convolve(bytes, Vector<std::uint8_t>{1, 1}), {200, 44, 100});
  expect(convolve(bytes, Vector<float>{0.5F, 1}), {100, 250, 100});
  expect(convolve(Vector<bool>{true, true, false, false}, Vector<bool>{true, true}), {true, true, true, false, false});
  expect(convolve(m(all, 1) + 1, m.span()(0)), {3, 11, 17, 14});
  expect(convolve(Scalar<int>(2), Scalar<int>(3)), 6);
  expect(convolve(m(0), Vector<float>{}), Vector<float>{});
  expect(convolve(m(0), Vector<float>{}, conv_mode::same), {0, 0});
  expect(correlate(zeros<int>({0, 4}), Vector<int>{1, 2}, axis(1)), zeros<int>({0, 5}));
  expect(convolve(ones<int>({1, 1, 1, 1, 1, 1, 2, 2}), ones<int>({1, 1, 1, 1, 1, 1, 2, 2}), conv_mode::valid),
         full({1, 1, 1, 1, 1, 1, 1, 1}, 4));
  static_assert(yields<float, decltype(convolve(Vector<float16>{}, Vector<float16>{}))>);
}

TEST_CASE("a NaN or an infinity spoils only the windows that hold it") {
  const Vector<float> signal{1, 2, NAN, 4, 5, 6, INFINITY, 8, 9};
  const Vector<float> w{1, 1};
  const Vector<float> expected{1, 3, NAN, NAN, 9, 11, INFINITY, INFINITY, 17, 9};
  Expect expect;
  expect(convolve(signal, w), expected);
  expect(convolve(w, signal), expected);
}

TEST_CASE("a convolution stores no windows") {
  const auto a = eighths<float>({300, 300});
  const auto w = eighths<float>({5, 5});
  CHECK(peak_bytes_of([&] { eval(convolve(a, w, conv_mode::same)); }) < 2 * a.size() * 4);
}

TEST_CASE("convolutions that do not fit are refused") {
  CHECK_REFUSED(ShapeError, "convolve: for conv_mode::valid one of the shapes {2, 3} and {3, 2} must lie within",
                convolve(zeros<int>({2, 3}), zeros<int>({3, 2}), conv_mode::valid));
  CHECK_REFUSED(ShapeError, "correlate: axis 2 is out of range for the shape {2, 3}",
                correlate(zeros<int>({2, 3}), zeros<int>(2), axis(2)));
  const auto six_axes = zeros<int>({2, 2, 2, 2, 2, 2});
  CHECK_REFUSED(ShapeError, "too many axes to slide along; at rank 6 the most is 4", convolve(six_axes, six_axes));
  const CheckFinite checking;
  CHECK_REFUSED(FloatingPointError, "convolve: made an infinity at index {0}",
                convolve(Vector<float>{3e38F, 0}, Vector<float>{2, 1}));
}

TEST_CASE("a depthwise layer with a stride") {
  const Array<int, 3> x{{{1, 1}, {2, 0}, {3, 1}, {4, 0}, {5, 2}}};
  const Array<int, 3> w{{{1, 10}}, {{2, 20}}, {{3, 30}}};
  check(conv_layer(x, w, {.stride = 2, .groups = 2}), {{{14, 40}, {26, 70}}});
}

TEST_CASE("layers equal plain sums") {
  check_layer(eighths<float>({2, 19, 3}), eighths<float>({4, 3, 5}, 1), {});
  check_layer(eighths<float>({3, 20, 4}), eighths<float>({3, 2, 6}, 1), {3, 4, 2, 2});
  check_layer(eighths<bfloat16>({2, 9, 11, 16}), eighths<bfloat16>({3, 3, 16, 24}, 1), {.padding = 1});
  check_layer(eighths<float16>({1, 8, 7, 6}), eighths<float16>({1, 1, 6, 4}, 1), {.stride = 2});
  check_layer(eighths<float>({2, 8, 9, 3}), eighths<float>({2, 3, 1, 6}, 1),
              {.stride = {1, 2}, .padding = {0, 2}, .dilation = {3, 1}, .groups = 3});
  check_layer(eighths<float>({2, 4, 5, 6, 4}), eighths<float>({2, 3, 2, 2, 6}, 1),
              {.stride = {1, 2, 9}, .padding = 1, .groups = 2});
  check_layer(eighths<float>({1, 3, 2}), eighths<float>({1, 1, 2}, 1), {.groups = 2});
}

TEST_CASE("layers with empty axes") {
  Expect expect;
  expect(conv_layer(zeros<int>({0, 5, 2}), zeros<int>({2, 2, 3})), zeros<int>({0, 4, 3}));
  expect(conv_layer(zeros<int>({1, 5, 0}), zeros<int>({2, 0, 3})), zeros<int>({1, 4, 3}));
  expect(conv_layer(zeros<int>({1, 0, 2}), ones<int>({2, 2, 3}), {.padding = 2}), zeros<int>({1, 3, 3}));
}

TEST_CASE("a layer stores no unfolded copy, and nothing wider than its operands") {
  const auto x = eighths<bfloat16>({2, 30, 30, 32});
  const auto w = eighths<bfloat16>({3, 3, 32, 32});
  const auto layer = [&] { eval(cast<bfloat16>(max(conv_layer(x, w, {.padding = 1}), 0))); };
  CHECK(peak_bytes_of(layer) < 2 * x.size() * 2);
}

TEST_CASE("layers that do not fit are refused") {
  const auto x = zeros<float>({1, 5, 5, 4});
  const auto w = zeros<float>({3, 3, 2, 6});
  CHECK_REFUSED(ShapeError, "conv_layer: the shapes {1, 5, 5, 4} and {3, 3, 2, 6} are not", conv_layer(x, w));
  CHECK_REFUSED(ShapeError, "groups = 4, which must divide", conv_layer(x, zeros<float>({3, 3, 1, 6}), {.groups = 4}));
  CHECK_REFUSED(ShapeError, "the taps of {3, 3, 2, 6} with dilation 3 do not fit axis 2 of {1, 5, 5, 4} with padding 0",
                conv_layer(x, w, {.dilation = {1, 3}, .groups = 2}));
  CHECK_REFUSED(ShapeError, "the stride {1, 1, 1} is not one number, nor one for each of 2 axes",
                conv_layer(x, w, {.stride = {1, 1, 1}, .groups = 2}));
  CHECK_REFUSED(ValueError, "the stride 0 is not between 1 and", conv_layer(x, w, {.stride = 0, .groups = 2}));
  CHECK_REFUSED(ValueError, "the padding -1 is not between 0 and", conv_layer(x, w, {.padding = -1, .groups = 2}));
  CHECK_REFUSED(ValueError, "the number of groups is 0", conv_layer(x, w, {.groups = 0}));
}
