#pragma once

#include "jit/emit/context.hpp"

namespace fusemat::jit {

/// The text of a `Code::Recur`, around that of its body.
class Recurrence {
 public:
  Recurrence(Context& context, Id id);

  /// Whether it takes one turn for each point of the inner axis, rather than all of them at once.
  [[nodiscard]] bool walks() const { return c_.kernel.axes[recur_.axis].turns == Axis::Turns::Each; }
  [[nodiscard]] std::vector<Id> next_values() const;

  /// Before the first turn.
  void declare_carries();
  void open();
  void begin_turn();
  /// Once the guard is defined.
  void leave_if_all_have_stopped();
  /// Once the next values are defined.
  void end_turn();
  /// Defines the states.
  void close();

 private:
  [[nodiscard]] Loops lines() const { return c_.geometry.loops(recur_.varies & ~walked_); }

  Context& c_;
  Id id_;
  const Instruction& recur_;
  Varies walked_;  ///< the inner axis, if it walks that
  Loops points_;   ///< at which it has a state
  std::vector<Id> carries_;
};

}  // namespace fusemat::jit
