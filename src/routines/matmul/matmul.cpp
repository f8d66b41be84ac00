#include "routines/matmul/matmul.hpp"

#include <algorithm>
#include <utility>

#include "routines/matmul/call.hpp"

namespace fusemat::routines {
namespace {

/// BLAS takes rows or columns that are contiguous and do not overlap.
bool blas_accepts(int operand, const Strided& layout) {
  const Dims& shape = layout.shape;
  const Dims& strides = layout.strides;
  if (operand >= 2) {  // an addend
    const Dims dense = row_major_strides(shape);
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
    }
    return true;
  }
  const int rows = shape.size() - 2;
  const int columns = rows + 1;
  return std::ranges::min(strides) >= 0 && ((strides[columns] == 1 && strides[rows] >= shape[columns]) ||
                                            (strides[rows] == 1 && strides[columns] >= shape[rows]));
}

/// BLAS goes along the longest batch axis, in one call for each index of the others.
class PreparedMatmul final : public devices::Prepared {
 public:
  PreparedMatmul(Blas& blas, const Signature& signature)
      : blas_(blas),
        a_(signature.operands[0]),
        b_(signature.operands[1]),
        calls_(a_.shape.begin(), a_.shape.end() - 2),
        spacings_(row_major_strides(calls_)),
        operands_(static_cast<int>(signature.operands.size())),
        is_scaled_(operands_ > 2 && signature.operands[2].is_scalar) {
    const Strided& last = signature.operands.back();
    const Strided& result = *signature.results[0];
    const int rows = calls_.size();
    const auto longest = static_cast<int>(std::ranges::max_element(calls_) - calls_.begin());
    call_ = {.operand_type = a_.type,
             .result_type = result.type,
             .batches = std::exchange(calls_[longest], 1),
             .m = a_.shape[rows],
             .n = b_.shape[rows + 1],
             .k = a_.shape[rows + 1],
             .a = {nullptr, a_.strides[rows], a_.strides[rows + 1], a_.strides[longest]},
             .b = {nullptr, b_.strides[rows], b_.strides[rows + 1], b_.strides[longest]},
             .allow_tf32 = signature.fast,
             .batch_spacing = spacings_[longest]};
    if (operands_ > 2 && !last.is_scalar) {
      const bool is_whole = element_count(last.shape) == element_count(result.shape);
      call_.addend_kind = is_whole ? MatmulCall::Addend::Matrix : MatmulCall::Addend::Row;
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return blas_.workspace_bytes(call_); }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    MatmulCall call = call_;
    if (is_scaled_) call.scale = call.result_type == DType::Float64 ? arguments.at<double>(2) : arguments.at<float>(2);
    for (std::int64_t number = 0; number < element_count(calls_); ++number) {
      const auto start_of = [&](int argument, const Dims& strides, std::int64_t unit) {
        return static_cast<std::byte*>(arguments.address(argument)) + offset_of(number, strides) * unit;
      };
      const std::int64_t result_bytes = call.m * call.n * size_of(call.result_type);
      call.a.data = start_of(0, a_.strides, size_of(a_.type));
      call.b.data = start_of(1, b_.strides, size_of(b_.type));
      call.result = start_of(operands_, spacings_, result_bytes);
      if (call.addend_kind == MatmulCall::Addend::Row) call.addend = arguments.address(operands_ - 1);
      if (call.addend_kind == MatmulCall::Addend::Matrix)
        call.addend = start_of(operands_ - 1, spacings_, result_bytes);
      blas_.multiply(call, arguments.workspace(), stream);
    }
  }

 private:
  [[nodiscard]] std::int64_t offset_of(std::int64_t call_number, const Dims& strides) const {
    std::int64_t offset = 0;
    for (int axis = 0; axis < calls_.size(); call_number /= calls_[axis++]) {
      offset += call_number % calls_[axis] * strides[axis];
    }
    return offset;
  }

  Blas& blas_;
  Strided a_, b_;
  Dims calls_;     ///< along each batch axis
  Dims spacings_;  ///< of the results along each, in matrices
  int operands_;
  bool is_scaled_;
  MatmulCall call_;  ///< without addresses or scale
};

std::unique_ptr<devices::Prepared> prepare_matmul([[maybe_unused]] Device device, const Signature& signature) {
#if FUSEMAT_HAVE_CUDA
  if (device.is_cuda()) return std::make_unique<PreparedMatmul>(cuda_blas(device), signature);
#endif
  return std::make_unique<PreparedMatmul>(cpu_blas(), signature);
}

}  // namespace

constinit const Routine matmul{.name = "matmul", .accepts = blas_accepts, .prepare = prepare_matmul};

}  // namespace fusemat::routines
