#pragma once

#include "plan/partition/costs.hpp"
#include "plan/partition/partition.hpp"
#include "plan/partition/tiled_uses.hpp"

namespace fusemat::plan {

/// A value together with all that a kernel computes for it rather than loads.
struct Cone {
  int level = -1;                     ///< -1 for stored data
  int place = 0;                      ///< in the order in which levels are assigned
  Reason forced = Reason::NotStored;  ///< why it must be stored, whatever its users' levels
  bool opaque = false;                ///< every user loads it

  Cost cost{};
  int depth = 0;      ///< the longest chain of operands
  int divisions = 0;  ///< in the longest chain of index maps, by the reshapes that another map keeps from cancelling
  int open_divisions = 0;        ///< by the last reshape, which may still cancel
  int remaps = 0;                ///< of costly parts, one inside another
  bool cheap = false;            ///< computing it again in a later kernel beats storing it
  std::int64_t overwritten = 0;  ///< the size of the largest array that it reads and a write overwrites in place

  ValueId anchor = no_value;  ///< the reduction or scan whose frame it is computed in
  int phases = 0;             ///< over that frame: the longest chain of reductions
  bool rigid = false;         ///< its reductions cannot be repeated inside one thread
  bool nests = false;         ///< it does repeat one inside a thread

  bool crosses = false;  ///< its anchor folds columns, of terms that need folds of their own rows

  TiledProducts products{};

  bool costly_to_remap = false;  ///< it is read at several indices, and too costly to compute for each
  bool swept = false;            ///< a sweep computes it once for all its readers
  bool ends_sweep = false;       ///< it would, but has as many stages as it may
  bool in_sweep = false;         ///< only a sweep can compute it
  int stages = 0;                ///< the longest chain of stencils in that
};

/// One walk forward: a value's level is the highest of its operands', plus one for those that it has to load.
/// A write that runs in place loads any operand that is marked in `hazards`.
std::vector<Cone> assign_levels(const Graph& graph, const jit::Target& target, int capacity,
                                const std::vector<bool>& hazards);

}  // namespace fusemat::plan
