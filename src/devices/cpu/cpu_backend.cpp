#include "devices/cpu/cpu_backend.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/settings.hpp"
#include "base/shared_library.hpp"
#include "compile/host_compiler.hpp"
#include "devices/cpu/workers.hpp"
#include "devices/pool.hpp"

namespace fusemat::devices::cpu {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Large blocks lie on huge pages, which spares them nearly all page faults and TLB misses.
class HostMemory final : public MemorySource {
 public:
  std::byte* obtain(std::size_t bytes) override {
    if (bytes < huge_page) return static_cast<std::byte*>(std::aligned_alloc(cache_line, bytes));
    void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
    std::byte* aligned = static_cast<std::byte*>(mapped) + before;
    if (before != 0) munmap(mapped, before);
    munmap(aligned + bytes, huge_page - before);
    madvise(aligned, bytes, MADV_HUGEPAGE);
    return aligned;
  }

  void give_back(std::span<const Block> blocks) override {
    for (const Block& block : blocks) {
      if (block.bytes < huge_page) {
        std::free(block.address);
      } else {
        munmap(block.address, block.bytes);
      }
    }
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

 private:
  std::size_t capacity_ = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
};

struct CpuProgram final : Program {
  CpuProgram(const std::string& binary, const std::string& entry_name)
      : library(SharedLibrary::from_bytes(binary)), entry(library.function<Entry>(entry_name.c_str())) {}

  SharedLibrary library;
  Entry entry;
};

/// Everything has finished when its call returns.
class CpuBackend final : public Backend {
 public:
  [[nodiscard]] const jit::Target& target() const override { return target_; }

  Buffer allocate(std::size_t bytes) override { return pool_.allocate(bytes); }
  void release_unused_memory() override { pool_.release_idle(); }

  std::byte* allocate_shared(std::size_t bytes) override {
    std::byte* memory = pool_.allocate_permanent((bytes / cache_line + 1) * cache_line);
    std::memset(memory, 0, bytes);
    return memory;
  }

  std::uint32_t* counters() override {
    thread_local std::array<std::uint32_t, counter_count> words{};  // kernels from several threads run at once
    return words.data();
  }

  void upload(void* to, const void* from, std::size_t bytes) override { download(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) std::memmove(to, from, bytes);
  }

  std::shared_ptr<const Program> load(const jit::Source& source) override {
    std::shared_ptr<const Program> program;
    jit::build(jit::host_compiler(), source,
               [&](const std::string& binary) { program = std::make_shared<CpuProgram>(binary, source.entry); });
    return program;
  }

  void launch(const Launch& launch) override {
    if (launch.prepared != nullptr) return launch.prepared->run(Arguments(launch.arguments), nullptr);
    const auto threads = static_cast<int>(std::min(launch.threads, threads_));
    run_blocks(static_cast<const CpuProgram*>(launch.program)->entry, launch.arguments.data(), launch.grid[0], threads);
  }

  void wait() override {}

 private:
  jit::Target target_;
  std::uint32_t threads_ = static_cast<std::uint32_t>(settings().threads);
  HostMemory memory_;
  Pool pool_{Device::cpu(), memory_};
};

}  // namespace

Backend* start_backend() { return new CpuBackend; }

}  // namespace fusemat::devices::cpu
