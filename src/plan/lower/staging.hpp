#pragma once

// Has a kernel read the operands of its products from tiles.

#include <optional>

#include "plan/lower/builder.hpp"

namespace fusemat::plan {

/// For each instruction, whether it depends on the places along `axis` and along `tap` only through their sum.
std::vector<bool> find_sliding(const Builder& builder, int axis, int tap);

/// Leaves one axis on each side, and puts in a tile each largest formula that several results share. Nothing, if an
/// operand is left that they do not share.
std::optional<Builder> stage_operands(const Builder& lowered, const jit::Target& target);

}  // namespace fusemat::plan
