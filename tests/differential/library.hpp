#pragma once

// Runs programs through the library, on the current device, calling the graph as the typed front end does.

#include <functional>

#include "interpreter.hpp"

namespace differential {

/// How many of the elements that were read had to match exactly, had to be close, or could be anything.
struct Compared {
  std::int64_t exact = 0, close = 0, free = 0;
};

/// Throws Difference at the first reading that is not as `expected`. With an `outage` above 0, which needs the
/// stand-in, each evaluation fails after so many launches and is then tried again.
void execute(const Program& program, bool fused, int outage, const Readings& expected, Compared& compared);

/// Records `program`, which has no spans, as far as its first `Eval`, and hands over the operands of that.
void record(const Program& program, const std::function<fusemat::detail::Ref(const Statement&)>& make_input,
            const std::function<void(std::span<const fusemat::detail::Ref>)>& use_roots);

/// One operation, in a kernel of its own.
std::vector<Cell> map_alone(Op op, DType operand_type, DType result_type,
                            const std::vector<const std::vector<Cell>*>& operands);
std::vector<Cell> draw_alone(const Statement& draw);

bool on_stand_in();

/// What the planner's thresholds scale with.
int multiprocessors();

}  // namespace differential
