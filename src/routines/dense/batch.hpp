#pragma once

// A batch of matrices is worked through in pieces, which fit the CPU's caches or the limits of the GPU's libraries.

#include "routines/dense/lapack.hpp"
#include "routines/routine.hpp"

namespace fusemat::routines::dense {

/// `count` matrices of each operand and result, from `first` on.
struct Piece {
  const Signature& signature;
  const devices::Arguments* arguments;  ///< null in a rehearsal
  Workspace& workspace;
  Lapack& lapack;
  std::int64_t first;
  int count;

  [[nodiscard]] DType type() const { return signature.operands[0].type; }
  [[nodiscard]] int rows(int operand = 0) const { return static_cast<int>(signature.operands[operand].shape[1]); }
  [[nodiscard]] int columns(int operand = 0) const { return static_cast<int>(signature.operands[operand].shape[2]); }

  [[nodiscard]] Source operand(int number) const;
  /// In the workspace, if the program cannot read it.
  [[nodiscard]] Matrices result(int number, DType element, int height, int width = 1) const;
  [[nodiscard]] Matrices status(int number) const { return result(number, DType::Int32, 1); }

  static constexpr int no_result = -1;
  /// A copy of the operand `from`, as the result `to` or else in the workspace.
  [[nodiscard]] Matrices copy(int from, int to = no_result, Part least = Part::Whole) const;
};

/// Runs `steps` on each piece.
std::unique_ptr<devices::Prepared> prepare_batch(Device device, const Signature& signature,
                                                 void (*steps)(const Piece&));

}  // namespace fusemat::routines::dense
