#pragma once

// Direct use of the CUDA driver, real or stand-in, as a program with CUDA code of its own would make.

#include <dlfcn.h>
#include <doctest/doctest.h>

#include "devices/backend.hpp"
#include "fusemat/device.hpp"
#include "stand_in/control.h"

inline bool on_gpu() { return fusemat::current_device().is_cuda(); }

/// Null on the CPU, or if the driver has no such function.
template <class Signature>
Signature* driver_function(const char* name) {
  if (!on_gpu()) return nullptr;
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Signature*>(dlsym(library, name));
}

#define STAND_IN(name) driver_function<decltype(stand_in_##name)>("stand_in_" #name)

inline bool on_stand_in() { return STAND_IN(count) != nullptr; }

inline StandInCounts stand_in_counts() {
  StandInCounts counts{};
  STAND_IN(count)(&counts);
  return counts;
}

/// On the stand-in, fails every step of one kind after the first `successes`, until the scope ends.
class Outage {
 public:
  Outage(StandInStep step, long successes) : step_(step) { STAND_IN(fail_after)(step, successes); }
  ~Outage() { STAND_IN(fail_after)(step_, -1); }
  Outage(const Outage&) = delete;
  Outage& operator=(const Outage&) = delete;

 private:
  StandInStep step_;
};

inline void* current_context() {
  void* context = nullptr;
  REQUIRE(driver_function<int(void**)>("cuCtxGetCurrent")(&context) == 0);
  return context;
}

/// Gives this thread the current device's context for a scope, as the CUDA runtime would.
class PrimaryContext {
 public:
  PrimaryContext() {
    void* context = nullptr;
    REQUIRE(driver_function<int(void**, int)>("cuDevicePrimaryCtxRetain")(&context, fusemat::current_device().index) ==
            0);
    REQUIRE(driver_function<int(void*)>("cuCtxSetCurrent")(context) == 0);
  }
  ~PrimaryContext() { driver_function<int(void*)>("cuCtxSetCurrent")(before_); }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

 private:
  void* before_ = current_context();
};

/// A stream that does not wait for the default one.
class Stream {
 public:
  Stream() {
    constexpr unsigned non_blocking = 1;
    REQUIRE(driver_function<int(CUstream_st**, unsigned)>("cuStreamCreate")(&handle_, non_blocking) == 0);
  }
  ~Stream() { driver_function<int(CUstream_st*)>("cuStreamDestroy_v2")(handle_); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] CUstream_st* get() const { return handle_; }

 private:
  PrimaryContext context_;
  CUstream_st* handle_ = nullptr;
};
