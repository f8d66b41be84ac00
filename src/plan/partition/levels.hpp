#pragma once

#include "plan/edges.hpp"
#include "plan/partition/partition.hpp"

namespace fusemat::plan {

/// What is known of a value together with all that a kernel computes for it rather than loads.
struct Formula {
  int level = -1;                     ///< -1 for stored data
  Reason forced = Reason::NotStored;  ///< why it must be stored, whatever its users' levels
  bool opaque = false;                ///< every user loads it

  std::int64_t cost = 0;   ///< for each element, counting shared parts as often as they are used
  std::int64_t reads = 0;  ///< bytes, likewise
  int depth = 0;           ///< the longest chain of operands
  int remaps = 0;          ///< of costly parts, one inside another

  ValueId anchor = no_value;  ///< the reduction or scan whose frame it is computed in
  int passes = 0;             ///< over that frame: the longest chain of reductions
  bool rigid = false;         ///< its reductions cannot be repeated inside one thread
  bool nests = false;         ///< it does repeat one inside a thread

  bool costly_to_remap = false;  ///< it is read at several indices, and too costly to compute for each
  bool is_stage = false;         ///< likewise, but a sweep computes it once for all of them
  int halo = 0;                  ///< how far the stages of a sweep inside it reach

  // Whether it reads an array that this evaluation overwrites in place.
  ValueId overwritten = no_value;  ///< which; `several` if more than one
  ValueId window = no_value;       ///< the one view of it (or the array itself) that it reads index for index, if so
  static constexpr ValueId several = -2;

  bool cheap = false;  ///< recomputing it in a later kernel beats storing it
};

/// One forward pass: a value's level is the highest of its operands', plus one for those that it has to load.
std::vector<Formula> assign_levels(const Graph& graph, const jit::Target& target, int capacity);

}  // namespace fusemat::plan
