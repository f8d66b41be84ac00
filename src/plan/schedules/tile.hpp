#pragma once

#include <variant>

#include "plan/schedules/fold.hpp"
#include "plan/schedules/map.hpp"

namespace fusemat::plan {

/// A map or a fold around products, whose operands each block computes a tile at a time. Each thread has a rectangle of
/// results, and so uses every element that it reads from a tile several times.
struct TileSchedule {
  static constexpr std::string_view name = "tile";
  std::variant<MapSchedule, FoldSchedule> around;
  std::vector<ValueId> products;

  friend bool operator==(const TileSchedule&, const TileSchedule&) = default;
  [[nodiscard]] static bool admits(const Value& /*value*/) { return false; }
  void lower(Elements& elements, std::span<const ValueId> outputs) const;
  /// What it lowered, with its operands in tiles. Nothing, if those would share too little, or not fit a block.
  static std::optional<Builder> staged(const Builder& lowered, const jit::Target& target);
  static Split split(const Profile& profile, const jit::Target& target);
};

}  // namespace fusemat::plan
