#pragma once

#include <functional>

#include "fusemat/detail/ops/loop.hpp"

namespace fusemat::detail::ops {

/// Gives the next states.
using LoopBody = std::function<std::vector<Ref>(std::span<const Ref> states, std::span<const Ref> inputs)>;

/// A loop as a step of a composition. Each state keeps the type and rank of its start.
inline std::vector<Ref> looped(std::string_view what, const LoopBody& body, const std::vector<Ref>& starts,
                               const std::vector<Ref>& inputs, const Turns& turns) {
  std::vector<StateForm> forms;
  forms.reserve(starts.size());
  for (const Ref& start : starts) forms.push_back({start->type, start->shape.size()});
  std::vector<Ref> results;
  for (LoopRecording loop(what, starts, forms, inputs, turns); results.empty();)
    results = loop.finish(body(loop.states(), loop.inputs()));
  return results;
}

}  // namespace fusemat::detail::ops
