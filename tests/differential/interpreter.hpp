#pragma once

// Runs a program the slow and obvious way: every statement at once, on private copies.
//
// Devices differ in the last bits of functions such as `exp`. So the interpreter has the device compute each of those
// alone, checks the answer against the C library's, and carries on with it. What follows can then be compared exactly.

#include <map>
#include <stdexcept>

#include "cells.hpp"

namespace differential {

/// The library is wrong.
struct Difference : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The program is wrong, as one may be after shrinking.
struct InvalidProgram : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What each `Read` must find.
using Readings = std::map<Id, Tensor>;

Readings interpret(const Program& program);

}  // namespace differential
