#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "base/counters.hpp"
#include "devices/prepared.hpp"
#include "fusemat/detail/graph.hpp"
#include "fusemat/device.hpp"
#include "jit/source.hpp"
#include "jit/target.hpp"

namespace fusemat::devices {

using detail::Buffer;
using detail::DType;

/// A loaded kernel. Its destructor unloads it, once the launches that use it have finished.
class Program {
 public:
  Program() { ++counters.loaded_kernels; }
  virtual ~Program() { --counters.loaded_kernels; }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
};

/// One run of a kernel or, if it has `prepared`, of a call to a library.
struct Launch {
  const Program* program = nullptr;
  std::array<std::uint32_t, 3> grid{1, 1, 1};  ///< the CPU uses only the first
  std::uint32_t threads = 1;                   ///< in a block; on the CPU, the most threads that are worth using
  std::span<const std::byte> arguments{};      ///< in order, each at its natural alignment; no padding at the end
  bool overlaps = false;  ///< begins with `griddepcontrol.wait`, so it may start before the previous kernel has ended
  const Prepared* prepared = nullptr;
};

/// What a backend keeps between runs of one sequence of launches.
class Replay {
 public:
  virtual ~Replay() = default;
};

/// A device. Every member is safe from any thread. Work takes effect in the order of the calls, whatever the threads
/// and streams, so a buffer may be released as soon as the last launch that uses it has been made. A call that throws
/// has done nothing.
class Backend {
 public:
  /// How many zeroed 32-bit words `counters` has.
  static constexpr int counter_count = 4096;

  virtual ~Backend() = default;

  [[nodiscard]] virtual const jit::Target& target() const = 0;

  /// From the pool, aligned to 256 bytes on a GPU and 64 on the CPU. Null for 0 bytes.
  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Gives the system back what is kept only for reuse.
  virtual void release_unused_memory() = 0;
  /// Zeroed memory that kernels and the host both reach at one address. It is never freed.
  virtual std::byte* allocate_shared(std::size_t bytes) = 0;
  /// Words in which the blocks of a kernel count their arrival. Each kernel leaves them zero.
  /// They are for launches by the calling thread only.
  virtual std::uint32_t* counters() = 0;

  /// Has read `from` when it returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  /// Has written `to` when it returns.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;

  /// Compiles `source`, or finds it in the disk cache.
  virtual std::shared_ptr<const Program> load(const jit::Source& source) = 0;

  virtual void launch(const Launch& launch) = 0;
  /// Makes all of `launches` at less cost than one by one, and returns nothing. Or it makes none, and returns the
  /// places of those that stand in the way, in order; then `state` is of no more use. Calls that share `state`, which
  /// starts null, differ only in the launches' arguments, and never run at the same time.
  virtual std::vector<std::size_t> replay(std::unique_ptr<Replay>& /*state*/, std::span<const Launch> launches) {
    std::vector<std::size_t> all(launches.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  /// Returns when all earlier work has finished.
  virtual void wait() = 0;
  /// See `detail::hold_context`.
  virtual std::shared_ptr<void> hold_context() { return nullptr; }
  /// Its owner may destroy `stream` after this.
  virtual void leave_stream(CUstream_st* /*stream*/) noexcept {}
};

/// Starts the device on first use. Backends are never destroyed.
Backend& backend(Device device);

/// That of this thread's innermost `UseStream`; null for the default stream.
CUstream_st* current_stream();

/// Waits for every device that has been started.
void wait_for_all_devices();

}  // namespace fusemat::devices
