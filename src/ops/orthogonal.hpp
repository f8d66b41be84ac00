#pragma once

// The singular value decomposition, for the functions that are built on it.

#include "ops/matrix_batch.hpp"

namespace fusemat::detail::ops {

enum class SingularVectors : std::uint8_t { None, Thin, Full };

/// Each has one batch axis. What a matrix has that `failed` means nothing, and reading that reports it.
struct SingularFactors {
  Ref u, values, vh, failed;
};

/// `a` is not empty.
SingularFactors singular_factors(const MatrixBatch& a, SingularVectors vectors, const Indexing& operation);

constexpr Indexing checks_convergence(const char* name) {
  return {.name = name, .flaw = "holds a NaN or an infinity, or did not converge"};
}

}  // namespace fusemat::detail::ops
