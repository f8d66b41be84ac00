#pragma once

// OpenBLAS, loaded on first use. The rest of the program may be using it too.

#include <string>

#include "base/shared_library.hpp"

namespace fusemat::devices::cpu {

const SharedLibrary& open_blas();

/// How many threads may be inside it at once.
int most_blas_callers();

/// In this scope OpenBLAS works on the calling thread alone, and `fork` waits. Its own threads would make the last bits
/// depend on their number, and do not survive a fork. Afterwards it has the thread count that it had before.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int threads_before_ = 1;
};

/// Its path and version.
std::string describe_open_blas();

}  // namespace fusemat::devices::cpu
