// cuBLASLt is column-major, and a row-major matrix is its own transpose there. So result = a b is computed as
// result' = b' a': cuBLASLt's first operand is our b, and its bias, one value for each of its rows, is our added row.

#include <cublasLt.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <complex>
#include <map>
#include <mutex>

#include "base/shared_library.hpp"
#include "compile/toolkit.hpp"
#include "devices/cuda/profiler_range.hpp"
#include "fusemat/detail/promote.hpp"
#include "fusemat/error.hpp"
#include "routines/matmul/layout.hpp"
#include "routines/matmul/tiles.hpp"

namespace fusemat::routines {
namespace {

using Addend = MatmulCall::Addend;

constexpr std::size_t most_recipes = 1024;

struct Cublas {
  SharedLibrary library{jit::find_toolkit_library(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR)),
                        jit::toolkit_advice};
  FUSEMAT_IMPORT(cublasLtGetVersion);
  FUSEMAT_IMPORT(cublasLtGetStatusString);
  FUSEMAT_IMPORT(cublasLtCreate);
  FUSEMAT_IMPORT(cublasLtDestroy);
  FUSEMAT_IMPORT(cublasLtMatmulDescCreate);
  FUSEMAT_IMPORT(cublasLtMatmulDescDestroy);
  FUSEMAT_IMPORT(cublasLtMatmulDescSetAttribute);
  FUSEMAT_IMPORT(cublasLtMatrixLayoutCreate);
  FUSEMAT_IMPORT(cublasLtMatrixLayoutDestroy);
  FUSEMAT_IMPORT(cublasLtMatrixLayoutSetAttribute);
  FUSEMAT_IMPORT(cublasLtMatmulPreferenceCreate);
  FUSEMAT_IMPORT(cublasLtMatmulPreferenceDestroy);
  FUSEMAT_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  FUSEMAT_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  FUSEMAT_IMPORT(cublasLtMatmul);
};

const Cublas& cublas() {
  static const auto& loaded = *new Cublas;
  return loaded;
}

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("matmul failed in cuBLASLt: {}", cublas().cublasLtGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw DeviceError(message);
}

template <class Object>
using Handle = std::unique_ptr<Object, cublasStatus_t (*)(Object*)>;

template <class Object, class... Parameters>
Handle<Object> create(cublasStatus_t (*make)(Object**, Parameters...), cublasStatus_t (*destroy)(Object*),
                      std::type_identity_t<Parameters>... arguments) {
  Object* object = nullptr;
  check_blas(make(&object, arguments...));
  return {object, destroy};
}

// An attribute's value must have exactly the type that cublasLt.h gives for it.
template <class Value>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, Value value) {
  check_blas(
      cublas().cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<const void*>(&value), sizeof value));
}
template <class Value>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
  check_blas(cublas().cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value));
}
template <class Value>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute, Value value) {
  check_blas(cublas().cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value));
}

cudaDataType data_type(DType type) {
  switch (type) {
    case DType::Float16: return CUDA_R_16F;
    case DType::BFloat16: return CUDA_R_16BF;
    case DType::Float32: return CUDA_R_32F;
    case DType::Float64: return CUDA_R_64F;
    case DType::Complex64: return CUDA_C_32F;
    case DType::Complex128: return CUDA_C_64F;
    default: throw ValueError(fmt::format("BLAS has no product of {}", detail::row(type).name));
  }
}

bool is_double(DType type) { return type == DType::Float64 || type == DType::Complex128; }

/// All that the choice of an algorithm depends on.
struct Problem {
  struct Matrix {
    BlasLayout layout;
    std::int64_t batch_stride = 0;
    std::uint32_t alignment = 0;

    friend auto operator<=>(const Matrix&, const Matrix&) = default;
  };

  DType operand_type, result_type;
  std::int64_t batches, m, n, k;
  Matrix a, b, addend, result;
  Addend addend_kind;
  bool allow_tf32;

  friend auto operator<=>(const Problem&, const Problem&) = default;
};

Problem problem_of(const ProductPiece& call) {
  const auto describe = [&](const MatmulCall::Matrix& matrix, std::int64_t rows, std::int64_t columns, DType type) {
    const std::int64_t batch_stride = call.batches > 1 ? matrix.batch_stride : 0;
    const auto bits = reinterpret_cast<std::uintptr_t>(matrix.data) |
                      static_cast<std::uintptr_t>(batch_stride * detail::size_of(type)) | 256U;
    return Problem::Matrix{BlasLayout::of(matrix, rows, columns), batch_stride,
                           static_cast<std::uint32_t>(bits & -bits)};
  };
  const auto like_result = [&](const void* data) {
    return describe({data, call.result_row_stride, 1, call.result_batch_stride}, call.m, call.n, call.result_type);
  };
  return {.operand_type = call.operand_type,
          .result_type = call.result_type,
          .batches = call.batches,
          .m = call.m,
          .n = call.n,
          .k = call.k,
          .a = describe(call.a, call.m, call.k, call.operand_type),
          .b = describe(call.b, call.k, call.n, call.operand_type),
          .addend = like_result(call.addend_kind == Addend::None ? call.result : call.addend),
          .result = like_result(call.result),
          .addend_kind = call.addend_kind,
          .allow_tf32 = call.allow_tf32};
}

Handle<cublasLtMatrixLayoutOpaque_t> make_layout(const Problem::Matrix& matrix, DType type, std::int64_t batches,
                                                 std::int64_t rows, std::int64_t columns) {
  if (!matrix.layout.transposed) std::swap(rows, columns);
  auto layout = create(cublas().cublasLtMatrixLayoutCreate, cublas().cublasLtMatrixLayoutDestroy, data_type(type),
                       static_cast<std::uint64_t>(rows), static_cast<std::uint64_t>(columns), matrix.layout.leading);
  set(layout.get(), CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batches));
  set<std::int64_t>(layout.get(), CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  return layout;
}

Handle<cublasLtMatmulDescOpaque_t> make_operation(const Problem& problem) {
  const bool tf32 = problem.allow_tf32 && !detail::is_half(problem.operand_type);
  const cublasComputeType_t single = tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  auto operation =
      create(cublas().cublasLtMatmulDescCreate, cublas().cublasLtMatmulDescDestroy,
             is_double(problem.result_type) ? CUBLAS_COMPUTE_64F : single, data_type(widened(problem.result_type)));
  const auto form = [](const Problem::Matrix& matrix) { return matrix.layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  set<std::int32_t>(operation.get(), CUBLASLT_MATMUL_DESC_TRANSA, form(problem.b));
  set<std::int32_t>(operation.get(), CUBLASLT_MATMUL_DESC_TRANSB, form(problem.a));
  return operation;
}

/// How cuBLASLt solves one problem.
struct Recipe {
  Handle<cublasLtMatmulDescOpaque_t> operation;
  Handle<cublasLtMatrixLayoutOpaque_t> a, b, addend, result;
  bool uses_bias = false;
  cublasLtMatmulAlgo_t algorithm{};
};

/// With `bias`, a row is added by the epilogue. Without, it is a matrix whose rows all lie at one address.
Recipe make_recipe(const Problem& problem, const void* bias) {
  Problem::Matrix addend = problem.addend;
  if (problem.addend_kind == Addend::Row && bias == nullptr) addend = {};
  Recipe recipe{.operation = make_operation(problem),
                .a = make_layout(problem.a, problem.operand_type, problem.batches, problem.m, problem.k),
                .b = make_layout(problem.b, problem.operand_type, problem.batches, problem.k, problem.n),
                .addend = make_layout(addend, problem.result_type, problem.batches, problem.m, problem.n),
                .result = make_layout(problem.result, problem.result_type, problem.batches, problem.m, problem.n),
                .uses_bias = bias != nullptr};
  if (recipe.uses_bias) {
    set<std::uint32_t>(recipe.operation.get(), CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    set(recipe.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }
  return recipe;
}

/// Kernels for unaligned matrices leave the bias to a second kernel, so that a 16-bit result would round twice.
bool can_use_bias(const Problem& problem) {
  const auto is_aligned = [](const Problem::Matrix& matrix) {
    return matrix.alignment >= 16 && matrix.layout.leading % 8 == 0;
  };
  return !detail::is_half(problem.result_type) ||
         std::ranges::all_of(std::array{problem.a, problem.b, problem.addend, problem.result}, is_aligned);
}

/// A factor of the type of the sums. A complex number begins with its real part, so one layout serves both kinds.
class Factor {
 public:
  Factor(double value, DType type) : single_(static_cast<float>(value)), double_(value), is_double_(is_double(type)) {}
  [[nodiscard]] const void* get() const { return is_double_ ? static_cast<const void*>(&double_) : &single_; }

 private:
  alignas(16) std::complex<float> single_;
  alignas(16) std::complex<double> double_;
  bool is_double_;
};

/// That of one GPU. Its runs take turns, so it needs no lock.
class CublasLt final : public Blas {
 public:
  explicit CublasLt(int architecture)
      : workspace_bytes_(std::size_t{architecture >= 90 ? 32U : 4U} << 20) {}  // as NVIDIA advises

  [[nodiscard]] std::size_t workspace_bytes(const MatmulCall& /*call*/) const override { return workspace_bytes_; }

  void multiply(const MatmulCall& call, std::byte* workspace, CUstream_st* stream) override {
    if (!handle_) handle_ = create(cublas().cublasLtCreate, cublas().cublasLtDestroy);
    if (recipes_.size() >= most_recipes) recipes_.clear();
    // Every piece has its recipe before the first runs, so that a refusal leaves the result as it was.
    boost::container::small_vector<std::pair<ProductPiece, const Recipe*>, 1> pieces;
    const ProductTiles tiles(call, {call.batches, call.m, call.n});
    for (std::int64_t tile = 0; tile < tiles.count(); ++tile) {
      tiles.for_each_piece(tile, [&](const ProductPiece& piece) { pieces.emplace_back(piece, &recipe_for(piece)); });
    }
    const devices::cuda::ProfilerRange range("matmul");
    for (const auto& [piece, recipe] : pieces) enqueue(piece, *recipe, workspace, stream);
  }

 private:
  bool choose_algorithm(const Problem& problem, Recipe& recipe) const {
    const auto wishes = create(cublas().cublasLtMatmulPreferenceCreate, cublas().cublasLtMatmulPreferenceDestroy);
    const std::uint32_t output_alignment = std::min(problem.addend.alignment, problem.result.alignment);
    set<std::uint64_t>(wishes.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes_);
    set(wishes.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.b.alignment);
    set(wishes.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.a.alignment);
    set(wishes.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, output_alignment);
    set(wishes.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, output_alignment);
    if (detail::is_half(problem.result_type)) {  // the other schemes round the parts of a sum to the result's type
      set<std::uint32_t>(wishes.get(), CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                         CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    }

    cublasLtMatmulHeuristicResult_t best{};
    int found = 0;
    const cublasStatus_t status = cublas().cublasLtMatmulAlgoGetHeuristic(
        handle_.get(), recipe.operation.get(), recipe.b.get(), recipe.a.get(), recipe.addend.get(), recipe.result.get(),
        wishes.get(), 1, &best, &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) return false;
    check_blas(status);
    recipe.algorithm = best.algo;
    return found > 0;
  }

  [[nodiscard]] Recipe solve(const Problem& problem, const void* addend) const {
    if (problem.addend_kind == Addend::Row && can_use_bias(problem)) {
      if (Recipe recipe = make_recipe(problem, addend); choose_algorithm(problem, recipe)) return recipe;
    }
    if (Recipe recipe = make_recipe(problem, nullptr); choose_algorithm(problem, recipe)) return recipe;
    throw DeviceError(fmt::format("matmul: cuBLASLt has no algorithm for {} {} products of {{{}, {}}} and {{{}, {}}}",
                                  problem.batches, detail::row(problem.operand_type).name, problem.m, problem.k,
                                  problem.k, problem.n));
  }

  const Recipe& recipe_for(const ProductPiece& call) {
    const Problem problem = problem_of(call);
    if (const auto known = recipes_.find(problem); known != recipes_.end()) return known->second;
    return recipes_.emplace(problem, solve(problem, call.addend)).first->second;
  }

  void enqueue(const ProductPiece& call, const Recipe& recipe, std::byte* workspace, CUstream_st* stream) const {
    const bool reads_addend = call.addend_kind != Addend::None && !recipe.uses_bias;
    const Factor alpha(call.scale, call.result_type);
    const Factor beta(reads_addend ? 1 : 0, call.result_type);
    cublasLtMatrixLayout_t addend_layout =
        call.addend == call.result || !reads_addend ? recipe.result.get() : recipe.addend.get();
    if (recipe.uses_bias) set(recipe.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, call.addend);
    check_blas(cublas().cublasLtMatmul(handle_.get(), recipe.operation.get(), alpha.get(), call.b.data, recipe.b.get(),
                                       call.a.data, recipe.a.get(), beta.get(),
                                       reads_addend ? call.addend : call.result, addend_layout, call.result,
                                       recipe.result.get(), &recipe.algorithm, workspace, workspace_bytes_, stream));
  }

  std::size_t workspace_bytes_;
  Handle<cublasLtContext> handle_{nullptr, nullptr};  ///< made in a run, which the device repeats if memory is short
  std::map<Problem, Recipe> recipes_;
};

}  // namespace

Blas& cuda_blas(Device device) {
  cublas();
  static constinit std::mutex mutex;
  static auto& of_each = *new std::map<int, CublasLt>;
  const std::lock_guard lock(mutex);
  return of_each.try_emplace(device.index, devices::backend(device).target().architecture).first->second;
}

std::string describe_cublas() {
  const std::size_t version = cublas().cublasLtGetVersion();
  return fmt::format("{} (version {}.{})", cublas().library.path().string(), version / 10000, version / 100 % 100);
}

}  // namespace fusemat::routines
