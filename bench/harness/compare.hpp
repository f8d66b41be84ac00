#pragma once

// How checks compare results with what they expect. Each of these throws at a difference.

#include <string_view>

#include "harness/input.hpp"

namespace bench::checks {

/// The first and last positions and some between them: fewer if each takes many `steps` to work out.
std::vector<Index> samples(Index size, Index steps = 1);

void expect_near(std::string_view what, double got, double expected, double tolerance);

void expect_size(const Result& result, Index size);

struct Effort {
  Index steps = 1;         ///< to work out one element
  double relative = 1e-5;  ///< the error allowed, as a share of the element
  double absolute = 0;     ///< and beyond that, where the formula cancels
};

/// Compares samples of `result`.
void compare(const Result& result, Index size, const std::function<double(Index)>& expected, Effort effort = {});

}  // namespace bench::checks
