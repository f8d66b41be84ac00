#include <cmath>
#include <thread>

#include "support/expect.hpp"

using namespace fusemat;

TEST_CASE("CheckFinite throws from the operation that makes a NaN or an infinity") {
  const Matrix<float> m{{1, 0}, {-1, 1}};
  const CheckFinite checking;
  CHECK_REFUSED(FloatingPointError, "sqrt: made a NaN at index {1, 0} of a result of shape {2, 2}", exp(sqrt(m)));
  CHECK_REFUSED(FloatingPointError, "divide: made an infinity at index {0, 1}", 1 / m);
  check(m + 1, {{2, 1}, {0, 2}});
}

TEST_CASE("CheckFinite covers reductions, products, conversions and Functions") {
  const Vector<float> large{3e38F, 3e38F};
  const Function<float(float)> twice{"twice", {"x"}, "return x + x;"};
  Vector<float16> halves{1, 2};
  Vector<float> totals = large;
  const CheckFinite checking;
  CHECK_REFUSED(FloatingPointError, "sum: made an infinity", sum(large));
  CHECK_REFUSED(FloatingPointError, "cumsum: made an infinity at index {1}", cumsum(large));
  CHECK_REFUSED(FloatingPointError, "dot: made an infinity", dot(large, large));
  CHECK_REFUSED(FloatingPointError, "mean: made a NaN", mean(Vector<float>{}));
  CHECK_REFUSED(FloatingPointError, "twice: made an infinity", twice(large));
  CHECK_REFUSED(FloatingPointError, "scatter_add: made an infinity", scatter_add(totals, Vector<int>{0, 1}, large));
  CHECK_REFUSED(FloatingPointError, "cast: made an infinity", halves = large);
  check(halves, {1, 2});
  check(totals, large);
}

TEST_CASE("CheckFinite lets an operation pass on what it was given") {
  const Vector<float> v{NAN, -INFINITY, 1};
  const CheckFinite checking;
  check(v + 1, {NAN, -INFINITY, 2});
  check(softmax(where(v > 0, v, -INFINITY)), {0, 0, 1});
  CHECK_REFUSED(FloatingPointError, "multiply: made a NaN at index {1}", v * 0);
}

TEST_CASE("CheckFinite holds for its own scope and thread") {
  const Vector<float> zero{0};
  const CheckFinite checking;
  {
    const CheckFinite suspended{false};
    CHECK_NOTHROW(static_cast<void>(1 / zero));
  }
  std::jthread([&] { CHECK_NOTHROW(static_cast<void>(1 / zero)); }).join();
  CHECK_THROWS_AS(static_cast<void>(1 / zero), FloatingPointError);
}
