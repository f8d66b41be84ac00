#include "routines/sparse/product.hpp"

#include <algorithm>

#include "base/rounding.hpp"
#include "routines/own_kernels.hpp"
#include "routines/sparse/pieces.hpp"

namespace fusemat::routines {
namespace {

constexpr int dense_operand = 5;

/// `fm::SparseProduct`.
struct SparseArguments {
  std::array<const std::byte*, dense_operand + 2> operands_and_result{};
  std::byte* carries = nullptr;
  std::int64_t entries = 0, width = 0, piece_length = 0, pieces = 0, stride = 0;
};

class PreparedSparseProduct final : public devices::Prepared {
 public:
  PreparedSparseProduct(Device device, const SparseProblem& problem) : device_(device) {
    const jit::Target& target = devices::backend(device).target();
    const Pieces pieces = pieces_for(problem, target);
    sizes_ = {
        .entries = problem.entries, .width = problem.width, .piece_length = pieces.length, .pieces = pieces.count};
    multiply_ = launch_of(pieces.kernel, target);
    if (!pieces.leave_carries) return;
    workspace_bytes_ = pieces.count * problem.width * size_of(problem.element);
    most_carries_ = std::min(ceil_div(problem.longest_row - 1, pieces.length), pieces.count - 1);
    if (most_carries_ > 0) add_carries_ = launch_of(carry_kernel(problem, pieces, target), target);
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return workspace_bytes_; }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    SparseArguments packed = sizes_;
    for (std::size_t k = 0; k < packed.operands_and_result.size(); ++k)
      packed.operands_and_result[k] = arguments.address(k);
    if (workspace_bytes_ > 0) packed.carries = arguments.workspace();
    const auto start = [&](devices::Launch launch) {
      launch.arguments = std::as_bytes(std::span(&packed, 1));
      launch_own_kernel(device_, launch, stream);
    };
    start(multiply_);
    if (most_carries_ == 0) return;
    for (packed.stride = 1; packed.stride * carry_group < most_carries_; packed.stride *= carry_group)
      start(add_carries_);
    start(add_carries_);
  }

 private:
  [[nodiscard]] devices::Launch launch_of(const SparseKernel& kernel, const jit::Target& target) const {
    return {.program = own_kernel(device_, kernel.name, kernel.code),
            .grid = {static_cast<std::uint32_t>(kernel.blocks), 1, 1},
            .threads = static_cast<std::uint32_t>(kernel.threads),
            .overlaps = target.architecture >= 90};
  }

  Device device_;
  SparseArguments sizes_;
  devices::Launch multiply_, add_carries_;
  std::int64_t most_carries_ = 0;  ///< that one row can have
  std::int64_t workspace_bytes_ = 0;
};

std::unique_ptr<devices::Prepared> prepare_sparse_product(Device device, const Signature& signature) {
  const Strided& dense = signature.operands[dense_operand];
  const SparseProblem problem{.value = signature.operands[0].type,
                              .element = dense.type,
                              .index = signature.operands[1].type,
                              .rows = signature.operands[2].shape[0] - 1,
                              .entries = signature.options[0],
                              .longest_row = signature.options[1],
                              .width = element_count(dense.shape) / dense.shape[0]};
  return std::make_unique<PreparedSparseProduct>(device, problem);
}

}  // namespace

constinit const Routine sparse_product{
    .name = "sparse_matmul", .accepts = lies_densely, .prepare = prepare_sparse_product};

}  // namespace fusemat::routines
