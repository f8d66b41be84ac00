#pragma once

#include <functional>

#include "program.hpp"

namespace differential {

/// A shorter program that still `fails`.
Program shrink(Program program, const std::function<bool(const Program&)>& fails);

}  // namespace differential
