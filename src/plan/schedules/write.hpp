#pragma once

#include "plan/schedules/map.hpp"

namespace fusemat::plan {

/// A paste or a scatter that runs over its patch alone, in the memory of its base.
struct WriteSchedule {
  static constexpr std::string_view name = "write";
  ValueId write;

  friend bool operator==(const WriteSchedule&, const WriteSchedule&) = default;
  [[nodiscard]] static bool admits(const Value& /*value*/) { return false; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  static Split split(const Profile& profile, const jit::Target& target);
};

/// Stores the element of the patch of the paste `id` that is `at`, in the memory of its base.
void store_patch(Elements& elements, ValueId id, const Position& at);

/// Fills the memory of a value that runs in place from its base, which something else still needs.
struct CopySchedule {
  static constexpr std::string_view name = "copy";

  static void lower(Elements& elements, std::span<const ValueId> outputs);
  static Split split(const Profile& profile, const jit::Target& target) { return MapSchedule::split(profile, target); }
};

}  // namespace fusemat::plan
