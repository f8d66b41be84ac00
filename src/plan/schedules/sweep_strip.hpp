#pragma once

// The layout of a sweep: what it computes once for all readers, and how far around the points that it stores.

#include <map>
#include <memory>

#include "plan/lower/elements.hpp"
#include "plan/stencil_uses.hpp"

namespace fusemat::plan {

/// What a stage computes.
struct StageName {
  bool stores = false;  ///< then `value` is an output, and the stage computes it or what it is a probe or a total of
  ValueId value = no_value;
  std::vector<std::int64_t> channel{};  ///< the index along each short axis; `~k` for the k-th axis of the batch

  friend auto operator<=>(const StageName&, const StageName&) = default;
};

/// One stage's use of another. It has an entry for each axis of the grid.
struct StageRead {
  StageName source;
  std::vector<std::int64_t> offset{};

  friend auto operator<=>(const StageRead&, const StageRead&) = default;
};

/// How much lies before and after something, along one axis.
struct Margin {
  std::int64_t before = 0, after = 0;
};

struct Stage {
  std::vector<Interval> wanted{};  ///< where in the value anyone reads it
  std::vector<StageRead> reads{};  ///< in the order of its formula
  std::vector<Margin> margins{};   ///< around a block's points, where it has to be right
  std::int64_t lead = 0;           ///< how far ahead of the block it is along the walked axis
};

struct Strip {
  std::shared_ptr<const StencilUses> uses;
  bool in_registers;  ///< otherwise stages lie in memory
  Dims batch{};       ///< short axes before the grid, which blocks share out rather than unroll
  Dims grid{};        ///< which covers every output
  Dims periods{};     ///< of each axis that wraps; otherwise 0

  // Lanes lie along the last axis of the grid. Stages may be read at offsets along that, and along these two.
  int walked = -1;     ///< by a loop, which keeps earlier rows in delay lines
  int exchanged = -1;  ///< dealt out to warps, which pass rows through shared memory

  std::map<StageName, Stage, std::greater<>> stages{};  ///< readers first
  std::vector<Margin> margins{};                        ///< what a block computes beyond its own points
};

/// What a sweep computes in order to store `output`: that, or the grid that it is a probe or a total of.
ValueId swept_for(const Graph& graph, ValueId output);

/// Nothing, if no block could hold it.
std::optional<Strip> lay_out_strip(const Graph& graph, const Loads& loads, std::span<const ValueId> outputs,
                                   std::shared_ptr<const StencilUses> uses, const jit::Target& target);

}  // namespace fusemat::plan
