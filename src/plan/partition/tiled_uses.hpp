#pragma once

// What can follow a product in the kernel whose tiles compute it.

#include "plan/graph.hpp"

namespace fusemat::plan {

/// What a user can do with an operand that is made, element by element, from such a product.
struct TiledUse {
  enum class Kind : std::uint8_t {
    Loads,
    Continues,  ///< with each element, as it leaves its tile
    Folds,      ///< along one side
    FoldsBoth,  ///< which it could, one side after the other
    Samples,    ///< so few elements that it may compute each again by itself
    Attends,    ///< to them as its scores
  };
  Kind kind = Kind::Loads;
  Sides sides{};  ///< of a user that continues
};

/// `tiling` is that of the product, but with the sides of operand `k`.
TiledUse tiled_use(const Graph& graph, const Value& user, int k, const Tiling& tiling);

/// All that follows a product until its elements are folded or stored, in multiples of its size.
struct Reach {
  double passes = 0;  ///< how often it is computed, if it is not stored for that
  double work = 0;    ///< of the formulas after it, as in `cost_of`
  double bytes_stored = 0;
  bool only_scales_and_adds = true;  ///< as a library can on the way out
  bool is_attended = false;
  /// Reductions over both sides, and the axes that each should take first.
  std::vector<std::pair<ValueId, detail::AxisSet>> totals;
};

Reach reach_from(const Graph& graph, ValueId product, Tiling tiling);

}  // namespace fusemat::plan
