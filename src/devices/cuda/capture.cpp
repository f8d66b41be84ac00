#include "devices/cuda/capture.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "devices/cpu/workers.hpp"

namespace fusemat::devices::cuda {
namespace {

/// Whether every other thread is the driver's or one of the CPU's workers. While any stream is being captured,
/// `cudaDeviceSynchronize` fails in all threads, and the program's own cannot be expected to know.
bool has_process_to_itself() {
  std::error_code error;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", error)) {
    std::string name;
    std::getline(std::ifstream(thread.path() / "comm"), name);
    const bool is_drivers = name.starts_with("cuda-EvtHandlr") || name.starts_with("cuda000");
    if (thread.path().filename() != std::to_string(gettid()) && !is_drivers && name != cpu::worker_name) return false;
  }
  return !error;
}

}  // namespace

Graph capture(const Launch& launch) {
  if (!launch.prepared->can_be_captured()) return nullptr;
  if (!has_process_to_itself()) return nullptr;  // and so this run need not take turns with others
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  const Owned<CUstream, &Driver::cuStreamDestroy> owner(stream);
  check(driver().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "capture a call to a library");
  const auto end_capture = [&] {
    CUgraph graph = nullptr;
    return Graph(driver().cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS ? graph : nullptr);
  };
  try {
    launch.prepared->run(Arguments(launch.arguments), stream);
  } catch (...) {  // it may do what a capture forbids, and will say so again if it fails without one
    end_capture();
    return nullptr;
  }
  return end_capture();
}

}  // namespace fusemat::devices::cuda
