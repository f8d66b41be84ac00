#pragma once

#include <functional>

#include "fusemat/detail/evaluate.hpp"
#include "runtime/evaluation.hpp"
#include "runtime/executable.hpp"

namespace fusemat::runtime {

/// Sorts out `roots`, leaving out those on no device, which stay formulas.
std::vector<std::vector<detail::Ref>> by_device(std::span<const detail::Ref> roots);

/// Calls `use` with the tape of `request`, under `graph_mutex`, once no other thread is evaluating any part of it.
void with_tape(const plan::Request& request, const std::function<void(const plan::Tape&)>& use);

/// The results of an evaluation that left its graph pending.
struct Rehearsal {
  std::vector<detail::Ref> results;
  std::int64_t kernels = 0, bytes = 0;
};

/// Computes `roots`, which are pending and on one device, with every operation fused or none.
Rehearsal rehearse(std::span<const detail::Ref> roots, bool fused);

/// If not null, every evaluation on this thread is added to it.
inline thread_local std::vector<Evaluation>* evaluation_log = nullptr;

/// Stores `roots`, which may be on several devices.
void evaluate(std::span<const detail::Ref> roots, plan::Cutting cutting);

}  // namespace fusemat::runtime
