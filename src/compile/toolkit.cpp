#include "compile/toolkit.hpp"

#include <cstdlib>

#include "base/files.hpp"

namespace fusemat::jit {

std::filesystem::path find_toolkit_library(std::string_view name) {
  if (const auto found = find_in(std::getenv("LD_LIBRARY_PATH"), name)) return *found;
#if FUSEMAT_HAVE_CUDA
  if (const auto found = find_in(FUSEMAT_CUDA_LIBRARY_DIR ":" FUSEMAT_CUBLAS_LIBRARY_DIR, name)) return *found;
#endif
  return name;
}

}  // namespace fusemat::jit
