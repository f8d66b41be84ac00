#pragma once

// How tests steer the stand-in driver. They find these functions in libcuda.so.1 with dlsym; a real driver has none.

extern "C" {

enum StandInStep {
  stand_in_allocation,
  stand_in_compile,
  stand_in_load,
  stand_in_launch,
  stand_in_copy,
  stand_in_convergence  ///< of one matrix's eigenvalues or singular values
};

/// Lets `successes` more steps of this kind succeed, and fails all later ones. A negative number ends that.
void stand_in_fail_after(StandInStep step, long successes);
/// How many steps have been failed since that was last called.
long stand_in_failures();

/// Sets how much each GPU can allocate in all, and returns the old figure.
long stand_in_set_memory(long bytes);

struct StandInCounts {
  long device_bytes, pinned_bytes, modules, graphs, events;  ///< alive now
  long kernel_launches, overlapping_launches, graph_launches, graph_updates, captures, algorithm_searches;  ///< so far
};
void stand_in_count(StandInCounts* counts);
}
