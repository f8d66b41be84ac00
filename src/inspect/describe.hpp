#pragma once

// Plans, for people.

#include <map>
#include <span>
#include <string>

#include "jit/emit/emit.hpp"
#include "plan/plan.hpp"

namespace fusemat::plan {

struct NamedPlan {
  Plan plan;
  std::map<ValueId, std::string> names;  ///< users' own text
};

/// The kernels, what each reads and stores, and why.
std::string explain(std::span<const NamedPlan> plans);

/// The graph in the DOT language, with a box around each kernel.
std::string graphviz(std::span<const NamedPlan> plans);

/// The users' names for the parameters and values of `call`.
jit::Labels labels_for(const KernelCall& call, const std::map<ValueId, std::string>& names);

/// As `1.5 MiB`.
std::string format_bytes(double bytes);

}  // namespace fusemat::plan
