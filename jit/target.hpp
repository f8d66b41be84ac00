#pragma once

#include <cstdint>

namespace fusemat::jit {

/// The language that a kernel is written in.
enum class Dialect : std::uint8_t { Cuda, Cpu };

/// The memory of the library's own arrays runs on to a multiple of this many bytes.
constexpr int padding_bytes(Dialect dialect) { return dialect == Dialect::Cuda ? 16 : 256; }

/// The most bytes of arguments that a kernel may take before CUDA 12.1, or on a card before sm_70.
inline constexpr int small_argument_bytes = 4096;

/// What the planner knows of a device. Nothing here may vary between runs on one machine, or with FUSEMAT_THREADS.
struct Target {
  Dialect dialect = Dialect::Cpu;
  int multiprocessors = 1;
  int architecture = 0;  ///< that kernels are compiled for: 90 for sm_90; 0 on the CPU
  /// The most blocks in a cluster: a power of two, and 1 if there are no clusters.
  int cluster_blocks = architecture >= 90 ? 8 : 1;
  /// The most bytes of arguments that a kernel may take.
  int argument_bytes = 32764;

  [[nodiscard]] constexpr bool is_gpu() const { return dialect == Dialect::Cuda; }
  /// For the tiles of one block. Every card from sm_80 on has room for this beside the driver's own.
  [[nodiscard]] constexpr int tile_bytes() const { return (!is_gpu() ? 300 : architecture >= 80 ? 90 : 40) << 10; }
  [[nodiscard]] constexpr bool has_matrix_units() const { return architecture >= 80; }
  friend constexpr bool operator==(const Target&, const Target&) = default;
};

/// The card that `source` and `ptx` write for when there is none: an H100.
inline constexpr Target reference_gpu{Dialect::Cuda, 132, 90};

}  // namespace fusemat::jit
