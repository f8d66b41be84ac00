// What CUDA itself takes: a bare launch, copies, cuRAND and cuBLASLt, each into memory that is allocated beforehand.

#include <cublasLt.h>
#include <cuda.h>
#include <curand.h>

#include <cstring>

#include "baselines/device_array.cuh"

namespace bench {
namespace {

using Array = DeviceArray<float>;

/// The handle that `create` makes from `arguments`, shared until `destroy` ends it.
template <class Handle, class Status, class Create, class... Arguments>
auto make(Status (*destroy)(Handle*), Create create, Arguments... arguments) {
  Handle* handle = nullptr;
  expect_success(create(&handle, arguments...), "making a handle");
  return std::shared_ptr<Handle>(handle, destroy);
}

Program writing(Result result, std::function<void()> call) {
  return {call, [=] {
            call();
            wait_for_device();
            return Results{result};
          }};
}

__global__ void triad(float* out, const float* a, const float* b, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = a[i] + 3 * b[i];
}

std::optional<Program> bare_launch(const Workload& workload) {
  if (!workload.name.starts_with("small_triad")) return std::nullopt;
  const Array a(workload.inputs[0].elements());
  const Array b(workload.inputs[1].elements());
  const Array out(a.size());
  CUfunction kernel = nullptr;
  expect_success(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(triad)), "cudaGetFuncBySymbol");
  const auto stream = make(cudaStreamDestroy, cudaStreamCreateWithFlags, cudaStreamNonBlocking);
  return writing(out.readable(), [=] {
    float* pointers[] = {out.data(), a.data(), b.data()};
    int count = static_cast<int>(a.size());
    void* arguments[] = {&pointers[0], &pointers[1], &pointers[2], &count};
    expect_success(cuLaunchKernel(kernel, (count + 255) / 256, 1, 1, 256, 1, 1, 0, stream.get(), arguments, nullptr),
                   "cuLaunchKernel");
  });
}

std::shared_ptr<void> pinned_memory(std::size_t bytes) {
  void* memory = nullptr;
  expect_success(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return {memory, cudaFreeHost};
}

std::shared_ptr<void> pageable_memory(std::size_t bytes) { return std::make_shared<std::byte[]>(bytes); }

Result on_host(std::shared_ptr<void> memory, Index size) {
  return {size, [memory](Index i) { return static_cast<const float*>(memory.get())[i]; }};
}

void copy(void* to, const void* from, std::size_t bytes) {
  expect_success(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

template <auto host_memory>
std::optional<Program> transfer(const Workload& workload) {
  if (workload.formula != "upload" && workload.formula != "download") return std::nullopt;
  const std::vector<float> elements = workload.inputs[0].elements();
  const Array device = workload.formula == "upload" ? Array(std::ssize(elements)) : Array(elements);
  const std::shared_ptr<void> host = host_memory(device.bytes());
  if (workload.formula == "download") {
    return writing(on_host(host, device.size()), [=] { copy(host.get(), device.data(), device.bytes()); });
  }
  std::memcpy(host.get(), elements.data(), device.bytes());
  return writing(device.readable(), [=] { copy(device.data(), host.get(), device.bytes()); });
}

std::optional<Program> device_copy(const Workload& workload) {
  if (workload.formula != "copy") return std::nullopt;
  const Array from(workload.inputs[0].elements());
  const Array to(from.size());
  return writing(to.readable(), [=] { copy(to.data(), from.data(), to.bytes()); });
}

/// The host's own limit on a transfer: one copy of the elements, into memory that exists for an upload, and into a new
/// vector for a download.
std::optional<Program> host_copy(const Workload& workload) {
  if (workload.formula != "upload" && workload.formula != "download") return std::nullopt;
  const auto from = std::make_shared<std::vector<float>>(workload.inputs[0].elements());
  const auto to = std::make_shared<std::vector<float>>(from->size());
  return writing({std::ssize(*to), [to](Index i) { return (*to)[i]; }}, [=, fresh = workload.formula == "download"] {
    if (fresh) *to = std::vector<float>();
    *to = *from;
  });
}

std::optional<Program> curand(const Workload& workload) {
  if (workload.formula != "uniform" && workload.formula != "normal") return std::nullopt;
  const auto generator = make(curandDestroyGenerator, curandCreateGenerator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  const Array out(workload.inputs[0].size());
  return writing(out.readable(), [=, normal = workload.formula == "normal"] {
    expect_success(normal ? curandGenerateNormal(generator.get(), out.data(), out.size(), 0, 1)
                          : curandGenerateUniform(generator.get(), out.data(), out.size()),
                   "curandGenerate");
  });
}

std::optional<Program> cublaslt(const Workload& workload) {
  if (workload.formula != "matmul") return std::nullopt;
  const Index n = workload.inputs[0].rows();
  const Array a(workload.inputs[0].elements());
  const Array b(workload.inputs[1].elements());
  const Array out(n * n);
  const DeviceArray<std::byte> workspace(Index{32} << 20);
  const std::size_t workspace_bytes = workspace.bytes();

  const auto handle = make(cublasLtDestroy, cublasLtCreate);
  const auto product = make(cublasLtMatmulDescDestroy, cublasLtMatmulDescCreate, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto layout = make(cublasLtMatrixLayoutDestroy, cublasLtMatrixLayoutCreate, CUDA_R_32F, n, n, n);
  const auto preference = make(cublasLtMatmulPreferenceDestroy, cublasLtMatmulPreferenceCreate);
  expect_success(cublasLtMatmulPreferenceSetAttribute(preference.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                      &workspace_bytes, sizeof workspace_bytes),
                 "cublasLtMatmulPreferenceSetAttribute");
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  expect_success(cublasLtMatmulAlgoGetHeuristic(handle.get(), product.get(), layout.get(), layout.get(), layout.get(),
                                                layout.get(), preference.get(), 1, &best, &found),
                 "cublasLtMatmulAlgoGetHeuristic");

  return writing(out.readable(), [=] {
    const float one = 1;
    const float zero = 0;
    // cuBLASLt is column-major, so b times a is the row-major a times b.
    expect_success(cublasLtMatmul(handle.get(), product.get(), &one, b.data(), layout.get(), a.data(), layout.get(),
                                  &zero, out.data(), layout.get(), out.data(), layout.get(), &best.algo,
                                  workspace.data(), workspace_bytes, nullptr),
                   "cublasLtMatmul");
  });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  keep_freed_memory();
  const std::vector<Peer> peers{
      {"bare-launch", bare_launch, wait_for_device},
      {"device-copy", device_copy, wait_for_device},
      {"pinned-copy", transfer<pinned_memory>, wait_for_device},
      {"pageable-copy", transfer<pageable_memory>, wait_for_device},
      {"host-copy", host_copy},
      {"curand", curand, wait_for_device},
      {"cublaslt", cublaslt, wait_for_device},
  };
  return run(argc, argv, peers, 0);
}
