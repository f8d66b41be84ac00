#pragma once

#include <deque>
#include <unordered_map>

#include "plan/graph.hpp"

namespace fusemat::plan {

/// Makes a graph from its operands up, merging equal values. It does so with fusion off too, or a formula kept in
/// `auto` would run once for each use.
class GraphBuilder {
 public:
  /// A reference stays valid while more are added.
  [[nodiscard]] const Value& operator[](ValueId id) const { return values_[id]; }

  ValueId add(Value value);
  ValueId add(Definition definition) { return add(Value(std::move(definition))); }

  /// Has `id` stand for `original` too, and be stored if that must be.
  void inherit(ValueId id, const Value& original);

  /// Leaves out the values that no output depends on, and numbers the rest afresh, also in `of_node`.
  Graph finish(std::vector<ValueId> of_node) &&;

 private:
  std::deque<Value> values_;
  std::unordered_multimap<std::size_t, ValueId> by_hash_;
};

}  // namespace fusemat::plan
