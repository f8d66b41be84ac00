#include "routines/dense/batch.hpp"

#include "base/settings.hpp"
#include "devices/cpu/open_blas.hpp"
#include "devices/cpu/workers.hpp"

namespace fusemat::routines::dense {
namespace {

/// The elements in a piece of one operand or result.
constexpr std::int64_t most_on_cpu = 1 << 13, most_on_gpu = 1 << 26;

/// Batched calls may lay a batch along an axis of the grid, and that is no longer.
constexpr std::int64_t most_matrices = 65535;

std::unique_ptr<Lapack> lapack_for([[maybe_unused]] Device device, Workspace& workspace,
                                   [[maybe_unused]] CUstream_st* stream) {
#if FUSEMAT_HAVE_CUDA
  if (device.is_cuda()) return cuda_lapack(device, workspace, stream);
#endif
  return cpu_lapack(workspace);
}

class PreparedBatch final : public devices::Prepared {
 public:
  PreparedBatch(Device device, const Signature& signature, void (*steps)(const Piece&))
      : device_(device), signature_(signature), steps_(steps), count_(signature.operands[0].shape[0]) {
    std::int64_t largest = 1;
    for (const Strided& operand : signature.operands) largest = std::max(largest, element_count(operand.shape));
    const std::int64_t fitting = (device.is_cuda() ? most_on_gpu : most_on_cpu) / (largest / count_);
    const std::int64_t pieces = ceil_div(count_, std::clamp<std::int64_t>(fitting, 1, most_matrices));
    piece_size_ = ceil_div(count_, pieces);
    if (!device.is_cuda())
      threads_ =
          static_cast<int>(std::min<std::int64_t>({pieces, settings().threads, devices::cpu::most_blas_callers()}));

    for (const std::int64_t size : {piece_size_, (count_ - 1) % piece_size_ + 1}) {
      Workspace rehearsal;
      run_piece(nullptr, rehearsal, nullptr, 0, size);
      bytes_of_thread_ = std::max(bytes_of_thread_, rehearsal.most_bytes());
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return bytes_of_thread_ * threads_; }

  /// cuSOLVER works partly on the host, and does not say in which calls.
  [[nodiscard]] bool can_be_captured() const override { return false; }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    const auto run_share = [&](std::int64_t thread) {
      for (std::int64_t first = thread * piece_size_; first < count_; first += threads_ * piece_size_) {
        Workspace workspace(arguments.workspace() + thread * bytes_of_thread_, bytes_of_thread_);
        run_piece(&arguments, workspace, stream, first, std::min(piece_size_, count_ - first));
      }
    };
    if (threads_ == 1) return run_share(0);
    const devices::cpu::Entry run_shares = [](const void* erased, std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) (*static_cast<const decltype(run_share)*>(erased))(first);
    };
    devices::cpu::run_blocks(run_shares, &run_share, threads_, threads_);
  }

 private:
  void run_piece(const devices::Arguments* arguments, Workspace& workspace, CUstream_st* stream, std::int64_t first,
                 std::int64_t size) const {
    steps_({signature_, arguments, workspace, *lapack_for(device_, workspace, stream), first, static_cast<int>(size)});
  }

  Device device_;
  Signature signature_;
  void (*steps_)(const Piece&);
  std::int64_t count_, piece_size_ = 1;
  int threads_ = 1;
  std::size_t bytes_of_thread_ = 0;
};

}  // namespace

Source Piece::operand(int number) const {
  const Dims& strides = signature.operands[number].strides;
  const std::byte* const data = arguments != nullptr ? arguments->address(number) : nullptr;
  return {data + first * strides[0] * size_of(type()), strides[0], strides[1], strides[2]};
}

Matrices Piece::result(int number, DType element, int height, int width) const {
  if (number == no_result || !signature.results[number]) return workspace.take(element, count, height, width);
  std::byte* const data = arguments != nullptr ? arguments->address(signature.operands.size() + number) : nullptr;
  return {data + first * height * width * size_of(element), element, count, height, width};
}

Matrices Piece::copy(int from, int to, Part least) const {
  const Matrices copied = result(to, type(), rows(from), columns(from));
  lapack.copy(operand(from), copied, least);
  return copied;
}

std::unique_ptr<devices::Prepared> prepare_batch(Device device, const Signature& signature,
                                                 void (*steps)(const Piece&)) {
  return std::make_unique<PreparedBatch>(device, signature, steps);
}

}  // namespace fusemat::routines::dense
