#pragma once

// cuSOLVER and cuBLAS: loading them, their handles, and their errors.

#include <memory>
#include <mutex>
#include <string>

#include "base/shared_library.hpp"
#include "fusemat/device.hpp"
#include "routines/dense/cuda/functions.hpp"

namespace fusemat::routines::dense {

/// Those of one GPU, whose context must be current. They are loaded on first use.
class Libraries {
  using Handle = std::unique_ptr<void, int (*)(void*)>;

 public:
  /// The first call for a device waits for it, and so must not come from within a run.
  static Libraries& of(Device device);
  Libraries();

  /// Calls the function `name`, whose type is `Function` but for the handle, so that its work goes to `stream`.
  template <class Function, class... Arguments>
  void call_solver(CUstream_st* stream, const std::string& name, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    call<cusolver::SetStream>(solver_, "cusolverDnSetStream", stream);
    call<Function>(solver_, name, arguments...);
  }
  template <class Function, class... Arguments>
  void call_blas(CUstream_st* stream, const std::string& name, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    call<cublasStatus_t(cudaStream_t)>(blas_, "cublasSetStream_v2", stream);
    call<Function>(blas_, name, arguments...);
  }

  [[nodiscard]] cusolver::Settings settings() const { return settings_.get(); }
  [[nodiscard]] cusolver::Settings syevj_settings() const { return syevj_settings_.get(); }
  [[nodiscard]] cusolver::Settings gesvdj_settings() const { return gesvdj_settings_.get(); }

 private:
  struct Library {
    const SharedLibrary& file;
    int out_of_memory;  ///< its status for that
    Handle handle;

    void check(int status, const std::string& function) const;
    [[nodiscard]] Handle create(const std::string& maker, const std::string& destroyer) const;
  };

  template <class Function>
  struct WithHandle;
  template <class Status, class... Parameters>
  struct WithHandle<Status(Parameters...)> {
    using Pointer = int (*)(void*, Parameters...);
  };

  template <class Function, class... Arguments>
  static void call(const Library& library, const std::string& name, Arguments... arguments) {
    const auto function = library.file.function<typename WithHandle<Function>::Pointer>(name.c_str());
    library.check(function(library.handle.get(), arguments...), name);
  }

  std::mutex mutex_;  ///< runs take turns, but another thread may be asking about workspace
  Library blas_, solver_;
  Handle settings_, syevj_settings_, gesvdj_settings_;
};

/// Its path and version.
std::string describe_cusolver();

}  // namespace fusemat::routines::dense
