#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Writes `ids`, whose other inputs are all defined, as a few nests of short loops. Loads come first, so that they are
/// in flight together, and stores last, so that an output can take over the memory of an input. A reduction among them
/// adds to its accumulator.
void write_statements(Context& context, const std::vector<Id>& ids);

/// `fm::Sum` and the like.
std::string fold_type(Fold fold);

/// `a` and `b` combined by `fold`.
Expression combined(const Instruction& fold, const Expression& a, const Expression& b);

}  // namespace fusemat::jit
