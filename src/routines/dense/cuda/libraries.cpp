#include "routines/dense/cuda/libraries.hpp"

#include <fmt/format.h>

#include <map>

#include "compile/toolkit.hpp"
#include "devices/backend.hpp"
#include "fusemat/error.hpp"

namespace fusemat::routines::dense {
namespace {

SharedLibrary* load(std::string_view name, int version) {
  const std::string advice = fmt::format(
      "Solvers on a GPU need it: install lib{0}-{1}-* from NVIDIA's repository, lib{0} from conda-forge or nvidia-{0} "
      "from pip. {2}",
      name, CUBLAS_VER_MAJOR, jit::toolkit_advice);
  return new SharedLibrary(jit::find_toolkit_library(fmt::format("lib{}.so.{}", name, version)), advice);
}

const SharedLibrary& cublas_file() {
  static const SharedLibrary* const immortal = load("cublas", CUBLAS_VER_MAJOR);
  return *immortal;
}

const SharedLibrary& cusolver_file() {
  cublas_file();  // which it needs, and may not find by itself
  static const SharedLibrary* const immortal = load("cusolver", cusolver::major_version);
  return *immortal;
}

}  // namespace

void Libraries::Library::check(int status, const std::string& function) const {
  if (status == 0) return;
  if (status == out_of_memory) throw OutOfMemory(fmt::format("{} could not allocate memory", function));
  throw DeviceError(fmt::format("{} failed with status {}", function, status));
}

Libraries::Handle Libraries::Library::create(const std::string& maker, const std::string& destroyer) const {
  const auto destroy = file.function<int (*)(void*)>(destroyer.c_str());
  void* object = nullptr;
  check(file.function<int (*)(void**)>(maker.c_str())(&object), maker);
  return {object, destroy};
}

Libraries::Libraries()
    : blas_{cublas_file(), CUBLAS_STATUS_ALLOC_FAILED, {nullptr, nullptr}},
      solver_{cusolver_file(), static_cast<int>(cusolver::Status::AllocationFailed), {nullptr, nullptr}},
      settings_(solver_.create("cusolverDnCreateParams", "cusolverDnDestroyParams")),
      syevj_settings_(solver_.create("cusolverDnCreateSyevjInfo", "cusolverDnDestroySyevjInfo")),
      gesvdj_settings_(solver_.create("cusolverDnCreateGesvdjInfo", "cusolverDnDestroyGesvdjInfo")) {
  blas_.handle = blas_.create("cublasCreate_v2", "cublasDestroy_v2");
  solver_.handle = solver_.create("cusolverDnCreate", "cusolverDnDestroy");
}

Libraries& Libraries::of(Device device) {
  static constinit std::mutex mutex;
  static auto& of_each = *new std::map<int, Libraries>;
  std::unique_lock lock(mutex);
  if (!of_each.contains(device.index)) {
    lock.unlock();
    devices::backend(device).release_unused_memory();  // the handles need some, and the pool may be holding it all
    lock.lock();
  }
  return of_each.try_emplace(device.index).first->second;
}

std::string describe_cusolver() {
  int version = 0;
  cusolver_file().function<int (*)(int*)>("cusolverGetVersion")(&version);
  return fmt::format("{} (version {}.{})", cusolver_file().path().string(), version / 1000, version / 100 % 10);
}

}  // namespace fusemat::routines::dense
