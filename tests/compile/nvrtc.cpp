// The real NVRTC, which needs no GPU.

#include <doctest/doctest.h>

#include "compile/nvrtc.hpp"
#include "fusemat/error.hpp"

namespace {

namespace jit = fusemat::jit;

const jit::Source multiply_add{"f", R"(extern "C" __global__ void f(float* x) { x[0] = x[1] * x[2] + x[3]; })"};

#if FUSEMAT_HAVE_CUDA

TEST_SUITE("host") {
  TEST_CASE("NVRTC keeps a product and a sum apart") {
    const std::string ptx = jit::compile_to_ptx(multiply_add, 90);
    CHECK(ptx.find(".target sm_90") != std::string::npos);
    CHECK(ptx.find("mul.rn.f32") != std::string::npos);
    CHECK(ptx.find("fma") == std::string::npos);
    CHECK(ptx.find('\0') == std::string::npos);
  }

  TEST_CASE("a known card gets a cubin, a newer one PTX, and an older one an error") {
    const int newest = jit::nvrtc_architectures().back();
    CHECK(jit::cuda_compiler(newest).compile(multiply_add).starts_with("\177ELF"));
    const std::string ptx = jit::cuda_compiler(newest + 10).compile(multiply_add);
    CHECK(ptx.find(".target sm_" + std::to_string(newest)) != std::string::npos);
    CHECK_THROWS_WITH_AS(jit::cuda_compiler(30).compile(multiply_add), doctest::Contains("too old"),
                         fusemat::DeviceError);
  }

  TEST_CASE("the assembler's report shows registers, shared memory and spills") {
    const jit::KernelResources lean = jit::measure_resources(multiply_add, 90);
    CHECK(lean.registers > 0);
    CHECK(lean.spill_bytes == 0);

    const jit::Source crowded{"f", R"(
      extern "C" __global__ void __launch_bounds__(1024, 2) f(volatile float* x) {
        __shared__ volatile float shared[100];
        float held[64];
        _Pragma("unroll") for (int i = 0; i < 64; ++i) held[i] = x[i];
        _Pragma("unroll") for (int i = 0; i < 64; ++i) shared[i] = held[i];
      })"};
    const jit::KernelResources spilled = jit::measure_resources(crowded, 90);
    CHECK(spilled.registers == 32);
    CHECK(spilled.spill_bytes > 0);
    CHECK(spilled.stack_bytes > 0);
    CHECK(spilled.shared_bytes == 400);
  }
}

#else

TEST_CASE("PTX needs the toolkit") {
  CHECK_THROWS_WITH_AS(jit::compile_to_ptx(multiply_add, 90), doctest::Contains("NVRTC"), fusemat::CompileError);
}

#endif

}  // namespace
