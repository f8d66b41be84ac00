#pragma once

#include "cells.hpp"

namespace differential {

/// The interpreter's answer to an `Action::Query`. With one operand, `other` is `source` again.
std::vector<Cell> answer(const Statement& statement, const Tensor& source, const Tensor& other);

/// The library's.
fusemat::detail::Ref ask_library(const Statement& s, fusemat::detail::Ref source, fusemat::detail::Ref other);

}  // namespace differential
