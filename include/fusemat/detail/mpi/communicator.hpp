#pragma once

#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>  // Open MPI's query for CUDA
#endif

#include <array>
#include <string_view>

#include "fusemat/detail/fmt.hpp"
#include "fusemat/device.hpp"
#include "fusemat/error.hpp"

namespace fusemat {
namespace detail::mpi {

/// MPI returns errors only if the program has chosen MPI_ERRORS_RETURN; by default it aborts.
inline void check(int result) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw Error(fmt::format("MPI failed: {}", text.data()));
}

inline bool is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace detail::mpi

namespace mpi {

/// Whether the MPI library says that it takes pointers to a GPU's memory. Open MPI and MPICH can be asked.
inline bool is_cuda_aware() {
#if (defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

/// How a GPU's arrays reach MPI.
enum class Route : std::uint8_t {
  automatic,  ///< direct if `is_cuda_aware()`
  direct,     ///< as pointers to the GPU's memory
  staged,     ///< through copies in host memory
};

/// A group of ranks. It is a duplicate of an MPI communicator, so its messages never meet the program's own.
/// All the ranks make and destroy it together.
class Communicator {
 public:
  explicit Communicator(MPI_Comm ranks = MPI_COMM_WORLD, Route route = Route::automatic) {
    using detail::mpi::check;
    if (!detail::mpi::is_running()) throw ValueError("Communicator: MPI is not running; call MPI_Init first");
    if (ranks == MPI_COMM_NULL) throw ValueError("Communicator: this rank was given MPI_COMM_NULL");
    direct_ = route == Route::automatic ? is_cuda_aware() : route == Route::direct;
    check(MPI_Comm_rank(ranks, &rank_));
    check(MPI_Comm_size(ranks, &size_));

    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine));
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_free(&machine);
    check(MPI_Comm_dup(ranks, &handle_));
  }
  ~Communicator() {
    if (detail::mpi::is_running()) MPI_Comm_free(&handle_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] MPI_Comm handle() const { return handle_; }

  /// A device for this rank, for `UseDevice`. The ranks on a machine take its GPUs in turn, unless the CPU is current.
  [[nodiscard]] Device local_device() const {
    return current_device().is_cuda() ? Device::cuda(local_rank_ % cuda_device_count()) : Device::cpu();
  }

  /// Where the elements of an array on `device` are while MPI has them.
  [[nodiscard]] Device port_for(Device device) const { return direct_ ? device : Device::cpu(); }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  bool direct_ = false;
};

}  // namespace mpi
}  // namespace fusemat
