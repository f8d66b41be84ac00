#pragma once

// Turns values into instructions over plain axes.

#include <functional>

#include "plan/edges.hpp"
#include "plan/lower/position.hpp"

namespace fusemat::plan {

/// Whether a kernel finds a value in memory, rather than computing it.
using Loads = std::function<bool(ValueId)>;

/// A request for one element. Where `guard` fails nobody uses the answer, and the position may be out of range.
struct Site {
  Position at;
  Id guard = no_id;
  std::optional<Offset> offset{};  ///< from the stored element, as long as the way from there has only been shifts

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// One memoised function, `element`, gives any value at any position. Index maps only change the position.
class Elements {
 public:
  Elements(const Graph& graph, Loads loads) : graph(graph), loads(std::move(loads)) {}

  const Graph& graph;
  Loads loads;
  Builder builder;
  /// Lets a schedule answer a request that has an offset. It gives `no_id` to decline.
  std::function<Id(ValueId, Offset)> neighbour;

  Id element(ValueId id, const Site& site);
  /// Likewise, but without asking `neighbour` for this value.
  Id own_element(ValueId id, const Site& site);
  /// The element of operand `k` that broadcasting pairs with `site`.
  Id broadcast(const Value& user, int k, const Site& site);
  /// Where in an array of `shape` the indices of a gather or scatter point.
  Site follow_indices(ValueId id, const Site& site, const Dims& shape);

  /// A store to the memory of `id`, for the caller to add.
  Instruction store(ValueId id, const Position& at, Id element, Id guard = no_id);
  /// Stores the element of `id` that has the row-major place of `site` in `shape`.
  void store_output(ValueId id, Site site, const Dims& shape);

 private:
  int bind_pointer(jit::Parameter::Role role, ValueId id, const Value& memory);
  Id load(ValueId id, const Site& site);
  Id compute(ValueId id, const Site& site);
  Id operand(const Value& user, int k, const Site& site, Position at);
  Id constant(const Value& value);
  Id apply(const Value& value, const Site& site);
  Id draw(const Value& value, const Site& site);
  Id paste(const Value& value, const Site& site);

  Id fold(const Value& value, Code code, Id term, int axis, Id guard = no_id);
  int fold_axis(std::int64_t length, const Position& at, Id guard);
  Id reduce(const Value& value, const Site& site);
  Id reduce_chunk(const Value& value, const Site& site);
  Id scan(const Value& value, const Site& site);

  std::map<std::pair<ValueId, Site>, Id> memo_;
};

}  // namespace fusemat::plan
