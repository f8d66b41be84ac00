#pragma once

#include <map>
#include <set>

#include "jit/target.hpp"
#include "plan/graph.hpp"

namespace fusemat::plan {

/// How full each level is. That bounds the arguments of its kernels, and the time that any one takes to compile.
class Room {
 public:
  Room(const Graph& graph, const jit::Target& target, int capacity)
      : graph_(graph), target_(target), capacity_(capacity) {}

  /// The first level from `level` on that has room for `value`.
  [[nodiscard]] int first_for(const Value& value, int level);
  /// `earlier` are the operands that come from other levels.
  void take(const Value& value, int level, const std::vector<ValueId>& earlier);
  /// Closes what is nearly full, so that a loop's kernels end between its statements, and are alike.
  void end_statement();
  /// Says whether there was room for so much more arithmetic.
  bool take_if_free(std::int64_t weight, int level);

 private:
  /// Of the values in one level that run over equally many elements, and so may share a kernel.
  struct Code {
    int milliseconds = 0;
    std::set<ValueId> loaded;
  };

  Code& code_for(const Value& value, int level);

  const Graph& graph_;
  const jit::Target& target_;
  int capacity_;
  std::map<int, std::int64_t> weights_;
  std::map<std::pair<int, std::int64_t>, Code> code_;
  std::vector<Code*> nearly_full_;
};

}  // namespace fusemat::plan
