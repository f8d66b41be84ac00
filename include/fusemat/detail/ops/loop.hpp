#pragma once

// Loops whose body is recorded once.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fusemat/detail/graph.hpp"
#include "fusemat/detail/ops/random.hpp"

namespace fusemat::detail::ops {

struct StateForm {
  DType type;
  int rank;
};

struct Turns {
  std::int64_t count = 0;              ///< unless there is an axis
  std::optional<std::int64_t> axis{};  ///< of each input, and of the result, which then has every state
  bool backwards = false;
  bool stops = false;  ///< there is a condition, and so all states have one shape
};

/// While one exists, what this thread makes from its states and inputs is the body of a loop, and so are its draws.
class LoopRecording {
 public:
  /// A state of a higher rank than its start takes the shape of its fellows.
  LoopRecording(std::string_view what, std::vector<Ref> starts, std::span<const StateForm> forms,
                std::vector<Ref> inputs, const Turns& turns);
  LoopRecording(const LoopRecording&) = delete;
  LoopRecording& operator=(const LoopRecording&) = delete;
  /// Unless it has finished, generators go back to where they were.
  ~LoopRecording();

  [[nodiscard]] std::span<const Ref> states() const { return std::span(arguments_).first(states_); }
  /// The part of each input that one turn takes.
  [[nodiscard]] std::span<const Ref> inputs() const { return std::span(arguments_).subspan(states_); }

  /// Takes what the body gave, and gives the result for each state. If a state had to grow to that shape it gives
  /// nothing, and the body has to be recorded again.
  [[nodiscard]] std::vector<Ref> finish(std::vector<Ref> next, Ref condition = {});

  [[nodiscard]] static bool is_open();
  /// Where the next draw of a generator starts, in whichever turn of the loops that are being recorded.
  [[nodiscard]] static Ref next_block_of(RandomState& generator);
  /// A generator that ends within a body starts afresh in each turn.
  static void forget(const RandomState& generator) noexcept;

 private:
  struct Generator {
    RandomState* state;
    std::uint64_t first;
    Ref blocks_each_turn;  ///< a constant, which is 0 until the body has ended
  };

  [[nodiscard]] const Ref& state(std::size_t number) const { return arguments_[number]; }
  [[nodiscard]] Ref argument(int operand, DType type, const Dims& shape, AxisSet along = 0) const;
  [[nodiscard]] Ref with_turns(Ref block, RandomState& generator);
  bool grow(const std::vector<Ref>& next, const Ref& condition);
  void rewind() noexcept;
  void part_from_surroundings(std::span<Ref> results);
  Ref captured(Ref value);
  void record_states(const Dims& shape, const std::vector<Ref>& next, const Ref& condition, std::vector<Ref>& results);

  std::string_view what_;
  Turns turns_;
  std::size_t states_;
  std::vector<Ref> operands_;   ///< of the loop: starts, inputs, and whatever else the body reads
  std::vector<Ref> arguments_;  ///< which stand for those
  Ref turn_;
  std::vector<Generator> generators_;
  Device device_;
  LoopRecording* outer_;
  std::uint8_t depth_;
};

}  // namespace fusemat::detail::ops
