#pragma once

// The launches of `jit/prelude/cuda/dense.h`, which do what cuSOLVER and cuBLAS have no batched call for.

#include <span>
#include <string>

#include "routines/dense/lapack.hpp"

namespace fusemat::routines::dense {

/// In a rehearsal each member only loads its kernel.
class Kernels {
 public:
  Kernels(Device device, Workspace& workspace, CUstream_st* stream)
      : device_(device), workspace_(workspace), stream_(stream) {}

  void copy(const Source& from, const Matrices& to, Part least = Part::Whole, bool conjugates = false) const;

  /// The address of each matrix, as batched calls take them. The list lies in the workspace.
  [[nodiscard]] void* list(const std::byte* first, std::int64_t bytes_apart, int count) const;
  [[nodiscard]] void* list(const Matrices& all) const {
    return list(all.data, all.stride * size_of(all.type), all.count);
  }

  void follow_swaps(const Matrices& swaps, const Matrices& order) const;

  /// Multiplies out the reflections that a QR factorisation has left in `a` and `scales`.
  void form_q(const Matrices& a, const Matrices& scales, const Matrices& q) const;

 private:
  /// `job` names a struct of the prelude, and `arguments` are its members.
  void launch(const std::string& job, std::int64_t blocks, std::span<const std::byte> arguments,
              std::string_view body = "job.run();") const;

  Device device_;
  Workspace& workspace_;
  CUstream_st* stream_;
};

}  // namespace fusemat::routines::dense
