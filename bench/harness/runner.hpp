#pragma once

// The command line, the timing and the output that fusemat's benchmark and the C++ baselines share.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/workloads.hpp"

namespace bench {

/// A workload in one library, with its inputs in place.
struct Program {
  std::function<void()> call;        ///< starts the work and frees its results, without waiting
  std::function<Results()> results;  ///< does the work and keeps them
};

struct Counts {
  std::int64_t launches = 0;
  std::int64_t compiles = 0;
};

/// One way to run workloads.
struct Peer {
  std::string name;
  std::function<std::optional<Program>(const Workload&)> prepare;  ///< nothing for a workload that it leaves out
  std::function<void()> wait = [] {};                              ///< returns when all started work has finished
  std::function<Counts()> counts = nullptr;                        ///< so far, if it keeps any
  std::function<std::string(std::string_view listing, const Program&)> describe = nullptr;
  /// Another way to the same bits, for a workload that has no check of its own.
  std::function<Program(const Workload&)> reference = nullptr;
};

/// The whole of `main`: checks and times what the arguments select, carries on past a failure, and returns the status.
int run(int argc, char** argv, const std::vector<Peer>& peers, int default_shrink);

}  // namespace bench
