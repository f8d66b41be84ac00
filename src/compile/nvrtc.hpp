#pragma once

// NVRTC, loaded on first use. None of this needs a GPU. An architecture is 90 for sm_90.

#include <string>
#include <vector>

#include "compile/compiler.hpp"

namespace fusemat::jit {

/// Makes cubins for a card, or PTX if the card is newer than NVRTC. Throws DeviceError for one before sm_60.
Compiler cuda_compiler(int architecture);

/// For `architecture` or, if NVRTC does not know it, the newest one before it.
std::string compile_to_ptx(const Source& source, int architecture);

/// What a kernel needs for each thread, and shared memory for each block.
struct KernelResources {
  int registers = 0;
  int stack_bytes = 0;
  int spill_bytes = 0;
  int shared_bytes = 0;
};

/// Compiles `source` for one of `nvrtc_architectures()`, and reads the assembler's report.
KernelResources measure_resources(const Source& source, int architecture);

/// Those that both NVRTC and fusemat support, in rising order.
std::vector<int> nvrtc_architectures();

/// `version` is 1201 for 12.1. NVRTC is loaded only if its major version does not tell.
bool nvrtc_is_at_least(int version);

/// Its path and version.
std::string describe_nvrtc();

}  // namespace fusemat::jit
