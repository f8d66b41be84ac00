// The ends of `arange` and `linspace`.

#include <cmath>
#include <limits>

#include "support/expect.hpp"

using fm::arange, fm::linspace;

TEST_CASE_TEMPLATE("arange stops short of its end, also where the step is rounded", T, float, double) {
  CHECK(arange(T(0), T(1), T(0.01)).size() == 100);
  CHECK(arange(T(1), T(1.3), T(0.1)).size() == 3);
  for (int parts = 1; parts < 200; ++parts) {
    for (const T end : {T(1), T(-0.7)}) {
      const fm::Vector<T> numbers = arange(T(0), end, end / static_cast<T>(parts));
      CHECK(numbers.size() >= parts);
      CHECK(numbers(-1).item() / end < 1);
    }
  }
  check(arange(T(0), T(1), T(0.75)), {0, 0.75});
  check(arange(T(1), T(1), T(0.5)), fm::Vector<T>{});
}

TEST_CASE("steps that are finer than the type stay short of the end") {
  const fm::Vector<fm::float16> numbers = arange<fm::float16>(0.0, 1.0, 0x1p-13);
  CHECK(numbers.size() == 8192);
  CHECK(max(numbers).item() == 1 - 0x1p-11F);
  CHECK(max(arange<fm::bfloat16>(300)).item() == 298);
  check(arange<float>(16777217, 16777220), {16777216.F, 16777218.F, 16777218.F});
}

TEST_CASE("a range keeps its first number, and those that round to short of the end") {
  check(arange<fm::bfloat16>(256.F, 257.F), {256});
  check(arange<float>(1e8, 1e8 + 2, 1.0), {1e8, 1e8});
  check(arange<float>(1.0, 1 + 1e-9, 1.0), {1});
  check(arange<fm::float16>(0.F, 2049.F, 512.F), {0, 512, 1024, 1536, 2048});
  CHECK(arange<float>(0.0, 2.1, 0.7).size() == 3);
  check(arange(0.0, std::nextafter(1.0, 2.0), 0.5), {0, 0.5, 1});
}

TEST_CASE("decimal ranges of floats have the count that was meant") {
  for (const double scale : {10.0, 100.0, 1000.0}) {
    for (int step = 1; step < 10; ++step) {
      for (int count = 1; count < 60; ++count) {
        const auto decimal = [&](int units) { return static_cast<float>(units / scale); };
        CHECK(arange(decimal(3), decimal(3 + count * step), decimal(step)).size() == count);
        CHECK(arange(0.F, decimal(-count * step), decimal(-step)).size() == count);
      }
    }
  }
}

TEST_CASE("a range may be wider than the largest number") {
  constexpr double big = 0x1p1023;
  check(arange(-1.5 * big, 1.5 * big, big), {-1.5 * big, -0.5 * big, 0.5 * big});
  check(linspace(-1.5 * big, 1.5 * big, 4), {-1.5 * big, -0.5 * big, 0.5 * big, 1.5 * big});
  check(linspace(big, -big, 2), {big, -big});
}

TEST_CASE_TEMPLATE("linspace has both ends exact, whatever they are", T, float, double) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  constexpr T least = std::numeric_limits<T>::denorm_min();
  check(linspace(-infinity, -infinity, 3), {-infinity, -infinity, -infinity});
  check(linspace(0, infinity, 3), {0, infinity, infinity});
  check(linspace(infinity, 0, 3), {infinity, infinity, 0});
  check(linspace(-infinity, infinity, 3), {-infinity, std::numeric_limits<T>::quiet_NaN(), infinity});
  check(linspace(T(2), infinity, 1), {2});
  check(linspace(T(-0.0), T(1), 3), {T(-0.0), 0.5, 1});
  check(linspace(T(0), 2 * least, 7), {0, 0, least, least, least, 2 * least, 2 * least});
}
