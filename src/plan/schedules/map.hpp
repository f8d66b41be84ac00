#pragma once

#include "plan/lower/elements.hpp"
#include "plan/schedules/split.hpp"

namespace fusemat::plan {

struct GpuSplit;

/// Each element is computed on its own.
struct MapSchedule {
  static constexpr std::string_view name = "map";
  Dims extents;  ///< those above 1

  explicit MapSchedule(const Dims& shape);

  friend bool operator==(const MapSchedule&, const MapSchedule&) = default;
  [[nodiscard]] bool admits(const Value& value) const { return MapSchedule(value.shape) == *this; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);

 private:
  static void split_on_gpu(GpuSplit& gpu);
  static void split_on_cpu(Split& split, const Profile& profile);
};

}  // namespace fusemat::plan
