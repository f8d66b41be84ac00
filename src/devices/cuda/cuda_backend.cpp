#include "devices/cuda/cuda_backend.hpp"

#include <bit>
#include <cstring>

#include "compile/nvrtc.hpp"
#include "devices/cuda/card.hpp"
#include "devices/cuda/graph_replay.hpp"
#include "devices/cuda/kernel.hpp"
#include "devices/cuda/transfers.hpp"
#include "devices/pool.hpp"
#include "fusemat/error.hpp"

namespace fusemat::devices::cuda {
namespace {

class DeviceMemory final : public MemorySource {
 public:
  DeviceMemory(Queue& queue, std::size_t capacity) : queue_(queue), capacity_(capacity) {}

  std::byte* obtain(std::size_t bytes) override {
    const Queue::Access access(queue_);
    CUdeviceptr address = 0;
    const CUresult result = driver().cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(result, "allocate memory");
    return std::bit_cast<std::byte*>(address);
  }

  void give_back(std::span<const Block> blocks) override {
    const Queue::Access access(queue_);
    queue_.wait();
    for (const Block& block : blocks) check(driver().cuMemFree(device_pointer(block.address)), "free memory");
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

 private:
  Queue& queue_;
  std::size_t capacity_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(Device device, const Card& card)
      : compiler_(jit::cuda_compiler(card.architecture())),
        queue_(card.primary_context()),
        target_(card.target(queue_, compiler_)),
        memory_(queue_, card.memory_bytes()),
        counters_(make_counters()),
        pool_(device, memory_) {}

  [[nodiscard]] const jit::Target& target() const override { return target_; }

  Buffer allocate(std::size_t bytes) override { return pool_.allocate(bytes); }

  void release_unused_memory() override {
    queue_.collect();
    pool_.release_idle();
  }

  std::byte* allocate_shared(std::size_t bytes) override {
    const Queue::Access access(queue_);
    PinnedMemory memory = make_pinned(bytes);
    std::memset(memory.get(), 0, bytes);
    return memory.release();
  }

  std::uint32_t* counters() override { return counters_; }

  void upload(void* to, const void* from, std::size_t bytes) override {
    transfers_.upload(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    transfers_.download(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }

  std::shared_ptr<const Program> load(const jit::Source& source) override {
    const Queue::Access access(queue_);
    std::shared_ptr<const Program> program;
    jit::build(compiler_, source, [&](const std::string& binary) {
      queue_.collect();
      program = with_spare_memory([&] { return std::make_shared<CudaProgram>(queue_, binary, source); });
    });
    return program;
  }

  void launch(const Launch& launch) override {
    const auto call_library = [&](CUstream stream) { launch.prepared->run(Arguments(launch.arguments), stream); };
    with_spare_memory(
        [&] { launch.prepared != nullptr ? queue_.submit(call_library) : launch_kernel(queue_, launch); });
  }

  std::vector<std::size_t> replay(std::unique_ptr<Replay>& state, std::span<const Launch> launches) override {
    const Queue::Access access(queue_);
    if (!state) state = std::make_unique<GraphReplay>(queue_, launches.size());
    return with_spare_memory([&] { return static_cast<GraphReplay&>(*state).launch(launches); });
  }

  void wait() override { queue_.wait(); }
  std::shared_ptr<void> hold_context() override { return std::make_shared<Queue::Access>(queue_); }
  void leave_stream(CUstream_st* stream) noexcept override { queue_.leave(stream); }

 private:
  /// The driver needs memory too, for code and for threads' stacks, and the pool may be holding all of it.
  template <class Action>
  std::invoke_result_t<Action> with_spare_memory(const Action& action) {
    try {
      return action();
    } catch (const OutOfMemory&) {
      release_unused_memory();
      return action();
    }
  }

  std::uint32_t* make_counters() {
    const Queue::Access access(queue_);
    CUdeviceptr words = 0;
    check(driver().cuMemAlloc(&words, counter_count * sizeof(std::uint32_t)), "start the GPU");
    queue_.submit(
        [&](CUstream stream) { check(driver().cuMemsetD32Async(words, 0, counter_count, stream), "start the GPU"); });
    return std::bit_cast<std::uint32_t*>(words);
  }

  jit::Compiler compiler_;
  Queue queue_;
  jit::Target target_;
  DeviceMemory memory_;
  Transfers transfers_{queue_};
  std::uint32_t* counters_;
  Pool pool_;  ///< after all that can throw, since a pool must never be destroyed
};

}  // namespace

Backend* start_backend(Device device) { return new CudaBackend(device, Card(device)); }

}  // namespace fusemat::devices::cuda
