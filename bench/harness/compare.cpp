#include "harness/compare.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace bench::checks {

std::vector<Index> samples(Index size, Index steps) {
  const Index count = std::clamp<Index>((1 << 22) / steps, 4, 512);
  std::vector<Index> positions{0};
  std::mt19937_64 generator;
  while (std::ssize(positions) < std::min(count, size) - 1) positions.push_back(static_cast<Index>(generator() % size));
  if (size > 1) positions.push_back(size - 1);
  return positions;
}

void expect_near(std::string_view what, double got, double expected, double tolerance) {
  if (std::abs(got - expected) <= tolerance) return;
  throw std::runtime_error(fmt::format("{} is {}, not {} within {:.2g}", what, got, expected, tolerance));
}

void expect_size(const Result& result, Index size) {
  if (result.size != size) throw std::runtime_error(fmt::format("{} elements, not {}", result.size, size));
}

void compare(const Result& result, Index size, const std::function<double(Index)>& expected, Effort effort) {
  expect_size(result, size);
  for (const Index i : samples(size, effort.steps)) {
    const double value = expected(i);
    expect_near(fmt::format("element {}", i), result.at(i), value, effort.relative * std::abs(value) + effort.absolute);
  }
}

}  // namespace bench::checks
