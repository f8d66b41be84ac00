#pragma once

// What the readers of each value would ask of a sweep that computed it. A *wall* is a write to a box, such as an edge
// or a point, that is made from the grid beside that box. A *probe* is any other use of a box.

#include "plan/grids.hpp"

namespace fusemat::plan {

struct StencilUse {
  // Looking through index maps, some reader takes it:
  bool shifted = false;  ///< from another point of the grid
  bool walled = false;   ///< for a wall
  bool picked = false;   ///< in some channels, or for a probe

  bool only_totals = false;  ///< nothing comes of it but totals

  ValueId patch_of = no_value;  ///< the write to a box that is all that it is for
  bool in_wall = false;         ///< it is a box of a computed grid that a wall reads, or is made from one for that wall
  bool displaces = false;       ///< it is a wall that reads beside its box
};

class StencilUses {
 public:
  explicit StencilUses(const Graph& graph);

  [[nodiscard]] const StencilUse& operator[](ValueId id) const { return uses_[id]; }

  /// Whether a sweep that computes operand `k` of `user` can go on to compute `user`.
  [[nodiscard]] bool can_follow(const Graph& graph, ValueId user, int k) const;

 private:
  [[nodiscard]] ValueId write_behind(const Graph& graph, ValueId user, int k) const;
  [[nodiscard]] bool is_beside_write(const Graph& graph, ValueId user, int k) const;
  void note_readers(const Graph& graph, ValueId id);

  std::vector<StencilUse> uses_;
};

}  // namespace fusemat::plan
