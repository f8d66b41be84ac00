#pragma once

#include "plan/edges.hpp"

namespace fusemat::plan {

/// What it takes to compute a value from memory. Shared parts count as often as they are used.
struct Cost {
  std::int64_t work = 0;   ///< for each element, as in `cost_of`
  std::int64_t reads = 0;  ///< bytes, for all elements

  static Cost of_load(const Value& value);

  /// Adds what `user` spends on `operand`, which costs `part`.
  void add(const Value& user, const Value& operand, const Edge& edge, Cost part);

  [[nodiscard]] bool is_small() const;
  /// Whether computing `value` again in a later kernel beats storing it.
  [[nodiscard]] bool beats_storing(const Value& value) const;
  /// Whether a launch of its own pays for a value that would be computed so many times.
  [[nodiscard]] bool forbids_broadcast(std::int64_t evaluations) const;
  /// Likewise, for a value that is read at so many indices.
  [[nodiscard]] bool forbids_reading_at(int indices) const;
};

}  // namespace fusemat::plan
