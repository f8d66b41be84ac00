#pragma once

// Turns values into instructions over plain axes.

#include <functional>

#include "plan/edges.hpp"
#include "plan/lower/site.hpp"

namespace fusemat::plan {

/// Whether a kernel finds a value in memory, rather than computing it.
using Loads = std::function<bool(ValueId)>;

/// One memoised function, `element`, gives any value at any position. Index maps only change the position.
class Elements {
 public:
  Elements(const Graph& graph, Loads loads) : graph(graph), loads(std::move(loads)), builder(own_builder_) {}
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;

  const Graph& graph;
  Loads loads;
  Builder& builder;
  bool folds_across = false;  ///< a fold may take the outer axis, for each point of the inner one
  bool uses_tiles = false;    ///< products get depths, and put the kernel's axes on their sides
  /// Lets a schedule answer a request. It gives `no_id` to decline.
  std::function<Id(ValueId, const Site&)> intercept;

  Id element(ValueId id, const Site& site);
  /// Likewise, but without asking `intercept` for this value.
  Id own_element(ValueId id, const Site& site);
  /// Has every request made afresh.
  void forget() { memo_.clear(); }
  /// The element of operand `k` that broadcasting pairs with `site`.
  Id broadcast(const Value& user, int k, const Site& site);
  /// Where in an array of `shape` the indices of a gather or scatter point.
  Site follow_indices(ValueId id, const Site& site, const Dims& shape);

  /// A load from the memory of `id`.
  Id load_at(ValueId id, const Index& index, Id guard = no_id);
  /// A store to the memory of `id`, for the caller to add.
  Instruction store(ValueId id, const Position& at, Id element, Id guard = no_id);
  /// Stores the element of `id` that has the row-major place of `site` in `shape`.
  void store_output(ValueId id, Site site, const Dims& shape);

  /// Whether each element of `loop`, whose states have `shape`, needs only the same element of its states.
  static bool is_elementwise_in_state(const Loop& loop, const Dims& shape);

 private:
  /// Of the body of `loop`, in the kernel of `outer`.
  Elements(const Loop& loop, Elements& outer);

  int bind_pointer(jit::Parameter::Role role, ValueId id, const Value& memory);
  Id load(ValueId id, const Site& site);
  Id compute(ValueId id, const Site& site);
  Id operand(const Value& user, int k, const Site& site, Position at);
  Id constant(const Value& value);
  Id apply(const Value& value, const Site& site);
  Id draw(const Value& value, const Site& site);
  Id paste(const Value& value, const Site& site);
  Id check(ValueId id, const Site& site);

  Id fold(const Value& value, Code code, Id term, int axis, Id guard = no_id);
  int fold_axis(std::int64_t length, const Position& at, Id guard);
  Id reduce(const Value& value, const Site& site);
  Id reduce_chunk(const Value& value, const Site& site);
  Id product(const Value& value, const Site& site);
  Id attend(const Value& value, const Site& site);
  Id scan(const Value& value, const Site& site);
  Id order(const Value& value, const Site& site);

  Id fold_in_registers(const Value& value, const Site& site);
  Id solution(ValueId id, const Site& site);

  Id state(ValueId id, const Site& site);
  std::vector<Id> run_loop(const Value& value, Site site);

  Builder own_builder_;
  std::map<std::pair<ValueId, Site>, Id> memo_;
  std::map<std::pair<ValueId, Site>, std::vector<Id>>
      together_;  ///< the states of a loop, or the elements of a solution

  // In a body.
  ValueId first_hidden_ = 0;
  Id carry_ = no_id;    ///< any of its loop's
  Id running_ = no_id;  ///< that the element has not stopped, and so may report a bad index or call a user's code
};

}  // namespace fusemat::plan
