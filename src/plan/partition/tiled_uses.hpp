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

/// The products that a value is computed from, in the tiles of its own kernel.
struct TiledProducts {
  std::vector<ValueId> sums{};  ///< in order: the products, or the views through which it has them
  Tiling tiling{};              ///< that all of them have; with the sides of the value, or of the terms that it folds

  /// Those of a tiled reduction, or of an attention.
  static TiledProducts of(const Graph& graph, ValueId id);

  [[nodiscard]] bool empty() const { return sums.empty(); }
  /// Whether one kernel can have the sums of both.
  [[nodiscard]] bool has_room_for(const TiledProducts& other) const;
  void take_in(const TiledProducts& other, Sides sides);
  /// Each place at which a kernel reads a product is a sum of its own.
  void move_with(ValueId view);
};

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
