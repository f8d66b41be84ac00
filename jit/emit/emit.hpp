#pragma once

// Writes a kernel out as CUDA or as host C++.

#include <span>
#include <string>
#include <vector>

#include "jit/kernel.hpp"
#include "jit/source.hpp"

namespace fusemat::jit {

/// What the user calls things. Any text will do; an empty or missing label gets a plain name.
struct Labels {
  std::vector<std::string> parameters;
  std::vector<std::string> instructions;
};

/// The source that is compiled. It has no labels, so they are no part of a kernel's identity.
Source emit(const Kernel& kernel);

struct LabelledKernel {
  const Kernel* kernel;
  Labels labels;
};

/// One file with all of `kernels`, for people to read.
Source emit_listing(std::span<const LabelledKernel> kernels);

/// An identifier made from the kernel's main operations, which is what a profiler shows.
std::string name_of(const Kernel& kernel);

/// What the kernel computes, as a few assignments.
std::vector<std::string> formula_of(const Kernel& kernel, const Labels& labels);

/// Where each argument lies in the block that a launch passes.
struct ArgumentLayout {
  struct Field {
    std::size_t offset, bytes;
  };
  std::vector<Field> fields;  ///< of a table, one entry after another
  std::size_t bytes = 0;
  std::size_t entries = 1;  ///< that a table has room for
};

ArgumentLayout argument_layout(const Kernel& kernel);

}  // namespace fusemat::jit
