#pragma once

#include <string>
#include <vector>

#include "harness/workloads.hpp"

namespace bench {

struct Options {
  std::vector<Workload> workloads;
  std::vector<std::string> peers;     ///< empty for all
  std::vector<std::string> listings;  ///< to print in place of timing
  std::string json_path;              ///< empty for none
  std::string save_folder;            ///< empty for none
  std::string suffix;                 ///< for the peers' names in the output
  bool once = false;
  bool list = false;
  bool help = false;
};

extern const char* const usage;

/// Throws std::invalid_argument for a mistake, such as a name that matches no workload.
Options parse_options(int argc, char** argv, int default_shrink);

}  // namespace bench
