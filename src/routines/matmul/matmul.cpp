#include "routines/matmul/matmul.hpp"

#include "routines/matmul/call.hpp"

namespace fusemat::routines {
namespace {

/// BLAS takes rows or columns that are contiguous and do not overlap.
bool blas_accepts(int operand, const Strided& layout) {
  const Dims& shape = layout.shape;
  const Dims& strides = layout.strides;
  if (operand >= 2) return true;  // an addend is dense already
  return strides[0] >= 0 &&
         ((strides[2] == 1 && strides[1] >= shape[2]) || (strides[1] == 1 && strides[2] >= shape[1]));
}

class PreparedMatmul final : public devices::Prepared {
 public:
  PreparedMatmul(Blas& blas, const Signature& signature) : blas_(blas) {
    const Strided& a = signature.operands[0];
    const Strided& b = signature.operands[1];
    const Strided& last = signature.operands.back();
    const Strided& result = *signature.results[0];
    call_ = {.operand_type = a.type,
             .result_type = result.type,
             .batches = a.shape[0],
             .m = a.shape[1],
             .n = b.shape[2],
             .k = a.shape[2],
             .a = {nullptr, a.strides[1], a.strides[2], a.strides[0]},
             .b = {nullptr, b.strides[1], b.strides[2], b.strides[0]},
             .allow_tf32 = signature.fast};
    operands_ = static_cast<int>(signature.operands.size());
    is_scaled_ = operands_ > 2 && signature.operands[2].is_scalar;
    if (operands_ > 2 && !last.is_scalar) {
      const bool is_whole = element_count(last.shape) == element_count(result.shape);
      call_.addend_kind = is_whole ? MatmulCall::Addend::Matrix : MatmulCall::Addend::Row;
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return blas_.workspace_bytes(call_); }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    MatmulCall call = call_;
    call.a.data = arguments.address(0);
    call.b.data = arguments.address(1);
    if (is_scaled_) call.scale = call.result_type == DType::Float32 ? arguments.at<float>(2) : arguments.at<double>(2);
    if (call.addend_kind != MatmulCall::Addend::None) call.addend = arguments.address(operands_ - 1);
    call.result = arguments.address(operands_);
    blas_.multiply(call, arguments.workspace(), stream);
  }

 private:
  Blas& blas_;
  MatmulCall call_;  ///< without addresses or scale
  int operands_;
  bool is_scaled_;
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
