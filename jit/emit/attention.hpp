#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// Writes the steps of an `Attend`, whose state is a `fm::Attention`.
class Attention {
 public:
  /// Declares the state.
  Attention(Context& context, Id id);

  /// Takes in the scores and the values of the current turn.
  void take_turn();
  void define_result();

 private:
  /// Numbers the current point among those that a thread has along `axis`.
  [[nodiscard]] Expression in_thread(int axis) const;
  void hide_unseen(const Loops& loops, const Expression& score);

  Context& c_;
  Id id_;
  int rows_, columns_, values_;
  std::string name_;
};

}  // namespace fusemat::jit
