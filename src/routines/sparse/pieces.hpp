#pragma once

// How a sparse product is dealt out to the prelude's own kernels, which all take one `fm::SparseProduct`.

#include <optional>
#include <string>

#include "routines/routine.hpp"

namespace fusemat::routines {

struct SparseProblem {
  DType value, element, index;
  std::int64_t rows, entries, longest_row;
  std::int64_t width;  ///< of the dense operand
};

struct SparseKernel {
  std::string name;
  std::string code;
  std::int64_t blocks;
  std::int64_t threads;  ///< as for a launch
};

struct Pieces {
  std::int64_t length, count;
  SparseKernel kernel;
  bool leave_carries = true;
};

Pieces pieces_for(const SparseProblem& problem, const jit::Target& target);

/// How many carries one thread adds up in a pass.
inline constexpr std::int64_t carry_group = 32;

SparseKernel carry_kernel(const SparseProblem& problem, const Pieces& pieces, const jit::Target& target);

}  // namespace fusemat::routines
