#pragma once

// The square matrices of the sparse workloads. Each row is worked out by itself, so a check needs only its samples.

#include <cmath>
#include <vector>

#include "harness/input.hpp"

namespace bench {

struct Entry {
  Index col;
  float value;
};

/// Appends the entries of one of so many `rows`, in any order. A column may come twice.
using SparseRule = void(Index rows, Index row, std::vector<Entry>& entries);

inline void add_near_diagonal(Index rows, Index row, Index count, std::vector<Entry>& entries) {
  for (Index k = 0; k < count; ++k) {
    const std::uint32_t bits = mix(static_cast<std::uint32_t>(32 * row + k) + 0x9E3779B9U);
    entries.push_back({(row + bits % 8192 + 4096 * (rows - 1)) % rows, static_cast<float>(bits) * 0x1p-24F + 0.5F});
  }
}

/// 1 to 32 entries, each within 4,096 of the diagonal.
inline void scattered_row(Index rows, Index row, std::vector<Entry>& entries) {
  add_near_diagonal(rows, row, 1 + mix(static_cast<std::uint32_t>(row)) % 32, entries);
}

/// Four rows are full, and hold as many entries as all the others.
inline void short_or_full_row(Index rows, Index row, std::vector<Entry>& entries) {
  if (row % (rows / 4) != 0) return add_near_diagonal(rows, row, 4, entries);
  for (Index col = 0; col < rows; ++col) entries.push_back({col, 1});
}

/// Of the five points on a square grid.
inline void laplacian_row(Index rows, Index row, std::vector<Entry>& entries) {
  const Index side = std::llround(std::sqrt(rows));
  if (row >= side) entries.push_back({row - side, -1});
  if (row % side > 0) entries.push_back({row - 1, -1});
  entries.push_back({row, 4});
  if (row % side < side - 1) entries.push_back({row + 1, -1});
  if (row < rows - side) entries.push_back({row + side, -1});
}

inline constexpr int sparse_cg_turns = 100;

}  // namespace bench
