#pragma once

#include <string>
#include <vector>

namespace fusemat {

struct ProcessResult {
  /// 128 + N after signal N. It is 0 if unknown, as when this program ignores SIGCHLD.
  int status = 0;
  std::string output;  ///< standard output and error together
};

/// Runs the program at the path `command[0]` to its end. No shell is involved, so the arguments arrive as they are.
/// Throws IoError if it cannot be started.
ProcessResult run_process(std::vector<std::string> command);

}  // namespace fusemat
