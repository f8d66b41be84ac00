#pragma once

// The loops of a sweep on the CPU. Masks and selects would cost more there than the stencil, and matter only beside a
// wall or an end. So a row goes in short chunks: bare vector code where every test of a place has its usual outcome,
// and plain scalar code where one has not.

#include <functional>
#include <set>

#include "jit/emit/context.hpp"

namespace fusemat::jit {

inline bool goes_in_chunks(const Kernel& kernel) { return kernel.sweep && kernel.dialect == Dialect::Cpu; }

/// Which instructions follow from where a point lies alone, if the kernel goes in chunks.
std::vector<bool> find_places(const Kernel& kernel);

/// Whether such a one only joins tests along the lanes. `note_places` defines those without a statement.
bool joins_tests(const Kernel& kernel, Id id);

/// After the statements for `places` are written: finds the chunks in which each is unusual.
void note_places(Context& context, const std::vector<Id>& places);

/// Calls `write` for the statements of `nest` within `loops`, of which the last is over the lanes.
void write_in_chunks(Context& context, const std::set<Id>& nest, const Loops& loops,
                     const std::function<void()>& write);

}  // namespace fusemat::jit
