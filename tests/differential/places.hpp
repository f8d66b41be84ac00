#pragma once

// Row-major positions in the interpreter's arrays.

#include <utility>

#include "cells.hpp"

namespace differential {

using Places = std::vector<std::int64_t>;

/// `first + dot(index, strides)` for each index of `shape`, in row-major order.
Places places(const Dims& shape, const Dims& strides, std::int64_t first = 0);

/// Where each line along `axes` starts, and where its elements lie from there.
std::pair<Places, Places> lines_of(const Dims& shape, AxisSet axes);

/// The elements at `places`, counted from `first`.
std::vector<Cell> select(const Tensor& source, const Places& places, std::int64_t first = 0);

}  // namespace differential
