#pragma once

#include "plan/lower/elements.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

struct GpuSplit;

/// A thread runs the turns of loops with a body, and computes the maps over their states. If they walk an axis, that is
/// the inner one, and the thread can fold it too.
struct LoopSchedule {
  static constexpr std::string_view name = "loop";
  Frame frame;
  Dims shape;  ///< of one of the loops
  int axis;

  LoopSchedule(const Graph& graph, ValueId anchor)
      : frame(frame_of(graph, graph[anchor])), shape(graph[anchor].shape), axis(loop_of(graph, graph[anchor]).axis) {}

  friend bool operator==(const LoopSchedule& a, const LoopSchedule& b) { return a.frame == b.frame; }
  /// With a thread for each line, a map would have too few.
  [[nodiscard]] static bool admits(const Value& /*value*/) { return false; }
  /// Whether `value` is a view of a small part of its source, with no element twice.
  [[nodiscard]] static bool is_part(const Graph& graph, const Value& value);
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);

 private:
  static void split_on_gpu(GpuSplit& gpu);
  static void split_on_cpu(Split& split, const Profile& profile);
};

}  // namespace fusemat::plan
