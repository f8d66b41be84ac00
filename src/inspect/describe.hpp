#pragma once

// Plans, for people.

#include <map>
#include <span>
#include <string>

#include "plan/plan.hpp"
#include "runtime/evaluation.hpp"

namespace fusemat::plan {

struct NamedPlan {
  const Plan& plan;  ///< which the evaluations of one key share
  const runtime::Evaluation& evaluation;
  std::map<ValueId, std::string> names{};  ///< users' own text
};

/// The kernels, what each computes, reads and stores, and why.
std::string explain(std::span<const NamedPlan> plans);

/// The graph in the DOT language, with a box around each kernel.
std::string graphviz(std::span<const NamedPlan> plans);

/// As `1.5 MiB`.
std::string format_bytes(double bytes);

}  // namespace fusemat::plan
