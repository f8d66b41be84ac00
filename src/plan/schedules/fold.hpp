#pragma once

#include "plan/lower/elements.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

struct GpuSplit;

/// Threads fold one axis together: reductions and scans of one frame, and the maps over its elements or its rows.
struct FoldSchedule {
  static constexpr std::string_view name = "fold";
  ValueId anchor;  ///< one of the folds
  Frame frame;
  Dims terms;       ///< its operand's shape
  Lengths lengths;  ///< if any is late, each turn of a loop then has a kernel to itself
  bool packs;       ///< a packing shares its kernel with no other scan, whose packs may be longer
  bool crosses;     ///< a block has all of the one outer axis, and folds along that too

  FoldSchedule(const Graph& graph, ValueId anchor, bool crosses = false)
      : anchor(anchor),
        frame(frame_of(graph, graph[anchor])),
        terms(graph.operand(graph[anchor], 0).shape),
        lengths(graph[anchor].lengths),
        packs(graph[anchor].packs()),
        crosses(crosses) {}

  friend bool operator==(const FoldSchedule& a, const FoldSchedule& b) {
    return a.frame == b.frame && a.packs == b.packs && a.crosses == b.crosses && a.lengths == b.lengths &&
           (a.lengths.empty() || a.terms == b.terms);
  }
  [[nodiscard]] bool admits(const Value& value) const;
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);

  /// Whether each fold of `frame` can be done by one block or cluster, and so be used by the kernel that computes it.
  static bool stays_in_block(const Frame& frame, const jit::Target& target);

 private:
  [[nodiscard]] int length_shared_by(const Elements& elements, std::span<const ValueId> outputs) const;
  static void split_on_gpu(GpuSplit& gpu);
  static void split_on_cpu(Split& split, const Profile& profile);
};

}  // namespace fusemat::plan
