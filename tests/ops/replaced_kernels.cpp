// Kernels that projects write by hand, each as a line over their own device memory.

#include <boost/hana/for_each.hpp>
#include <cmath>

#include "support/expect.hpp"

using namespace fusemat;

namespace {

/// Rows in device memory, as a speech toolkit keeps them: with gaps between them, which no kernel may touch.
template <class T>
class PitchedRows {
 public:
  explicit PitchedRows(const Matrix<T>& rows)
      : memory_(pad(rows, {{0, 0}, {0, gap}}, -7)),
        span_(span_on(current_device(), memory_.mutable_span().data(), rows.shape(),
                      pitch_bytes((rows.cols() + gap) * sizeof(T)))) {}

  [[nodiscard]] const Span<T, 2>& span() const { return span_; }

  /// Checks the rows and the gaps. This is the end of the span.
  void check_holds(const Matrix<T>& expected, Line line = {}) const {
    Expect{}.near(memory_, pad(expected, {{0, 0}, {0, gap}}, -7), 1e-6, line);
  }

 private:
  static constexpr int gap = 3;
  Matrix<T> memory_;
  Span<T, 2> span_;
};

/// Checks that writing `formula` to pitched rows takes one kernel, and gives `expected`.
template <Expression E>
void check_one_kernel(const E& formula, const Expected<E>& expected, Line line = {}) {
  const PitchedRows<typename E::value_type> out(zeros_like(expected));
  const std::int64_t launches = stats().launches;
  out.span() = formula;
  if (stats().launches != launches + 1) ADD_FAIL_CHECK_AT(line.file, line.number, "it is not one kernel");
  out.check_holds(expected, line);
}

}  // namespace

TEST_CASE("Thrust-style calls on raw device pointers") {
  Vector<float> memory{1, 2, 4, 0, 0, 0};
  float* const raw = memory.mutable_span().data();
  const auto x = span_on(current_device(), raw, 3);
  const auto y = span_on(current_device(), raw + 3, 3);
  y = 1;
  check(y, {1, 1, 1});
  y = -((10 - x) * 2 + (x - 1) / 2 + 4 / x) + y;
  check(y, {-21, -17.5, -13.5});
  x = pow(y, 0) + pow(x, 2.5F);
  Expect{}.near(x, {2, 1 + std::sqrt(32.F), 33});

  Vector<std::complex<float>> samples = zeros<std::complex<float>>(2);
  span_on(current_device(), samples.mutable_span().data(), 2) = std::complex(1.F, -2.F);
  check(samples, {{1, -2}, {1, -2}});
}

TEST_CASE("a batched identity of every element type") {
  Expect expect;
  boost::hana::for_each(detail::element_types, [&](auto type) {
    using T = typename decltype(type)::type;
    const T one(1);
    const T zero(0);
    expect(identity<T>({2, 1, 2, 3}),
           {{{{one, zero, zero}, {zero, one, zero}}}, {{{one, zero, zero}, {zero, one, zero}}}});
  });
}

TEST_CASE("adding an identity stores none") {
  const Fusion fused{true};
  const Array<float, 3> a = counting<float>({4, 32, 32});
  const std::int64_t before = stats().bytes_in_use;
  reset_peak_bytes();
  const auto total = eval(a + identity<float>(a.shape()));
  CHECK(stats().peak_bytes - before < 2 * a.size() * std::int64_t{sizeof(float)});
  check(total, tabulate<float>({4, 32, 32}, [](std::int64_t k) { return k + (k / 32 % 32 == k % 32); }));
}

TEST_CASE("a speech toolkit's kernels that copy rows") {
  const Fusion fused{true};
  const PitchedRows<float> frames({{1, 2}, {3, 4}, {5, 6}});
  const PitchedRows<float> labels({{9, 2}, {9, 0}});
  const auto& a = frames.span();
  const auto label = cast<int>(labels.span()(all, 1));

  check_one_kernel(take(a, Vector<int>{2, 0}, axis(0)), {{5, 6}, {1, 2}});
  check_one_kernel(take(a, label, axis(0)) + 1, {{6, 7}, {2, 3}});
  check_one_kernel(cast<float>(label(all, new_axis) == arange(3)), {{0, 0, 1}, {1, 0, 0}});

  constexpr int context = 1;
  const auto neighbours = clip(arange(a.rows())(all, new_axis) + arange(-context, context + 1), 0, a.rows() - 1);
  check_one_kernel(reshape(take(a, neighbours, axis(0)), {a.rows(), -1}),
                   {{1, 2, 1, 2, 3, 4}, {1, 2, 3, 4, 5, 6}, {3, 4, 5, 6, 5, 6}});

  const PitchedRows<float> blocks(counting<float>({2, 6}));
  check_one_kernel(reshape(transpose(reshape(blocks.span(), {-1, 2, 3}), axes(0, 2, 1)), {-1, 6}),
                   {{0, 3, 1, 4, 2, 5}, {6, 9, 7, 10, 8, 11}});
}

TEST_CASE("a speech toolkit's element-wise kernels") {
  const Fusion fused{true};
  const PitchedRows<float> rows({{1, 3}, {0.25, 4}});
  const auto& a = rows.span();
  const auto y = sigmoid(log(a));
  const Vector<float> v{10, 20};
  check_one_kernel(y, {{0.5, 0.75}, {0.2F, 0.8F}});
  check_one_kernel(a * y * (1 - y), {{0.25, 0.5625}, {0.04F, 0.64F}});
  check_one_kernel((clip(a, 0.5, 3.5) + v) * v(all, new_axis), {{110, 230}, {210, 470}});
}

TEST_CASE_TEMPLATE("a uniform fill of pitched rows", T, float, double) {
  const Fusion fused{true};
  check_one_kernel(Random{9}.uniform<T>({3, 5}), eval(Random{9}.uniform<T>({3, 5})));
}
