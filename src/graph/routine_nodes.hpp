#pragma once

#include "graph/node.hpp"

namespace fusemat::detail {

struct ResultForm {
  DType type;
  Dims shape;
};

/// Records a call of `routine`, and gives a node for each of its results. The first must not be empty. Whichever is
/// evaluated first, the call is made once for all that the program still holds.
std::vector<Ref> record_routine(const routines::Routine& routine, std::span<Ref> operands,
                                std::span<const ResultForm> results, Mode mode, routines::Options options = {});

/// An `Op::Result` of the routine `first`, or an `Op::State` of that loop.
Ref record_later_result(Op op, Ref first, int number, const ResultForm& form);

}  // namespace fusemat::detail
