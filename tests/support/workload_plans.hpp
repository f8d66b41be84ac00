#pragma once

// Plans at full size, for any card. Their inputs have no memory, and nothing runs.

#include <fusemat/fusemat.hpp>
#include <string>
#include <vector>

#include "graph/window.hpp"
#include "plan/plan.hpp"

struct WorkloadPlan {
  std::string name;
  int fewest_kernels, most_kernels;
  fusemat::plan::Plan plan;
};

/// A stored array on the CPU that must never be read.
fusemat::detail::Ref unread_array(fusemat::detail::DType type, const fusemat::detail::Dims& shape);

/// While it lives, this thread's work is only recorded. With `odd`, every extent above 64 is one less.
class Planner {
 public:
  Planner(const fusemat::jit::Target& target, bool odd) : target_(target), odd_(odd) {}

  [[nodiscard]] std::int64_t extent(std::int64_t even) const { return odd_ && even > 64 ? even - 1 : even; }

  template <class T = float, class... Extents>
  [[nodiscard]] fusemat::Array<T, sizeof...(Extents)> input(Extents... extents) const {
    return fusemat::Array<T, sizeof...(Extents)>(unread_array(fusemat::detail::dtype_of<T>, {extent(extents)...}));
  }

  /// Plans what `formula` returns, once its arguments and temporaries have gone.
  template <class Formula>
  void add(const char* name, const Formula& formula, int fewest = 1, int most = 1) {
    const auto results = formula();
    std::vector<fusemat::detail::Ref> roots;
    fusemat::detail::collect_roots(roots, results);
    add_roots(name, roots, fewest, most);
  }
  void add_roots(const std::string& name, std::span<const fusemat::detail::Ref> roots, int fewest = 1, int most = 1);

  std::vector<WorkloadPlan> plans;

 private:
  fusemat::jit::Target target_;
  bool odd_;
  fusemat::UseDevice on_cpu_{fusemat::Device::cpu()};
  fusemat::detail::Window::Pause nothing_runs_;
};

/// Those of the benchmark's 27 workloads.
std::vector<WorkloadPlan> workload_plans(const fusemat::jit::Target& target, bool odd);
