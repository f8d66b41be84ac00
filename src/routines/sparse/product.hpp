#pragma once

#include "routines/routine.hpp"

namespace fusemat::routines {

/// The entries of a sparse matrix are padded with zeros to a multiple of this, so that they are read without masks.
inline constexpr std::int64_t sparse_padding = 128;

/// Multiplies a sparse matrix that has no empty row by a vector or a matrix. Its operands are
/// - the values and the columns of the entries, padded;
/// - where each row starts, and where the last ends;
/// - for each 32 entries, how many rows end before them, and a word with a bit for each that ends a row;
/// - the dense operand, which has the type of the result.
/// All but the last are whole arrays of the library's own, and the three of indices have one type, which also holds the
/// padded length. The options are the number of entries and the length of the longest row.
extern const Routine sparse_product;

}  // namespace fusemat::routines
