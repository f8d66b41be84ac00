#pragma once

// A schedule is a way to compute a group of values in one launch. Each kind has:
//   name           for people
//   ==             whether two values that have these schedules can share a launch
//   admits(value)  whether it can also store a value that would be content with a map
//   lower(...)     the instructions that store the outputs, over axes that are not yet split
//   split(...)     how those axes are dealt out to lanes, threads and blocks
// A call has no kernel, and in place of the last two says where the routine finds its arguments.

#include <variant>

#include "plan/schedules/call.hpp"
#include "plan/schedules/fold.hpp"
#include "plan/schedules/loop.hpp"
#include "plan/schedules/map.hpp"
#include "plan/schedules/matrices.hpp"
#include "plan/schedules/sweep.hpp"
#include "plan/schedules/tile.hpp"
#include "plan/schedules/write.hpp"

namespace fusemat::plan {

using Schedule = std::variant<MapSchedule, FoldSchedule, LoopSchedule, MatrixSchedule, WriteSchedule, SweepSchedule,
                              TileSchedule, CallSchedule>;

}  // namespace fusemat::plan
