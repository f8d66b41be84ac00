#pragma once

#include <string>

#include "plan/plan.hpp"

namespace pins {

/// A line for the whole of `plan`, and one for each distinct step, all beginning with `title`.
std::string describe(std::string_view title, const fusemat::plan::Plan& plan);

}  // namespace pins
