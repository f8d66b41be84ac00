#include "routines/sparse/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/rounding.hpp"

namespace fusemat::routines {
namespace {

/// At most 32 runs of 32 terms, so that none adds many terms one after another.
constexpr std::int64_t longest_piece = 1024;
/// Reading back along a longer row takes more time than a launch for the carries.
constexpr std::int64_t longest_read_back = 128;
/// The warps of a block take neighbouring pieces, which find the same part of the vector in the first-level cache.
constexpr std::int64_t vector_threads = 512;
constexpr std::int64_t block_threads = 256;

std::string type_arguments(const SparseProblem& problem) {
  return fmt::format("{}, {}, {}", row(problem.value).source, row(problem.element).source, row(problem.index).source);
}

/// `body` has `product`, and the number of its `thread` among at least so many `threads`.
SparseKernel on_gpu(const SparseProblem& problem, const char* name, const std::string& body, std::int64_t threads,
                    std::int64_t block = block_threads, int resident_blocks = 1) {
  return {name,
          fmt::format("extern \"C\" __global__ void __launch_bounds__({0}, {1}) {2}(const fm::SparseProduct<{3}> "
                      "product) {{\n"
                      "  fm::wait_for_previous_kernel();\n"
                      "  const i64 thread = i64(blockIdx.x) * {0} + threadIdx.x;\n"
                      "  {4}\n}}\n",
                      block, resident_blocks, name, type_arguments(problem), body),
          ceil_div(threads, block), block};
}

/// `body` has `product`, and the number of its `block`. Together the blocks add up so many `terms`.
SparseKernel on_cpu(const SparseProblem& problem, const char* name, const std::string& body, std::int64_t blocks,
                    std::int64_t terms) {
  return {name,
          fmt::format("extern \"C\" void {}(const void* arguments, i64 first_block, i64 last_block) {{\n"
                      "  const auto product = *static_cast<const fm::SparseProduct<{}>*>(arguments);\n"
                      "  for (i64 block = first_block; block < last_block; ++block) {}\n}}\n",
                      name, type_arguments(problem), body),
          blocks, std::clamp<std::int64_t>(terms >> 15, 1, 4096)};
}

/// A multiple of `step`, up to about `longest`, that makes whole waves of so many pieces.
std::int64_t length_for_waves(std::int64_t entries, std::int64_t wave, std::int64_t step, std::int64_t longest) {
  const std::int64_t waves = ceil_div(entries, wave * longest);
  return round_up(ceil_div(entries, waves * wave), step);
}

Pieces pieces_for_warps(const SparseProblem& problem, const jit::Target& target) {
  const int bytes = std::max(size_of(problem.element), size_of(problem.index));
  const int lanes = bytes == 16 ? 2 : 4;
  // Cards before sm_80 may hold no more than 1,024 threads.
  const int resident_blocks = bytes <= 4 && target.architecture >= 80 ? 3 : 2;
  const std::int64_t wave = vector_threads / 32 * resident_blocks * target.multiprocessors;
  const std::int64_t length = length_for_waves(problem.entries, wave, std::int64_t{32} * lanes, longest_piece);
  const std::int64_t count = ceil_div(problem.entries, length);
  const bool reads_back = problem.longest_row <= longest_read_back;
  const std::string body = fmt::format("fm::VectorPiece<{}, {}>{{product}}.run<{}>(thread / 32);",
                                       type_arguments(problem), lanes, reads_back);
  return {length, count, on_gpu(problem, "fm_sparse_vector", body, 32 * count, vector_threads, resident_blocks),
          !reads_back};
}

Pieces pieces_for_threads(const SparseProblem& problem, const jit::Target& target) {
  constexpr int resident_blocks = 4;
  const std::int64_t lanes = std::gcd(problem.width, std::min(4, 16 / size_of(problem.element)));
  const std::int64_t across = problem.width / lanes;
  const std::int64_t wave = ceil_div(block_threads * resident_blocks * target.multiprocessors, across);
  // Neighbouring rows tend to read the same rows of the dense matrix, so a wave takes no more than the cache holds.
  const std::int64_t longest = std::clamp<std::int64_t>(4 * problem.entries / problem.rows, 64, longest_piece);
  const std::int64_t length = length_for_waves(problem.entries, wave, 32, longest);
  const bool reads_back = problem.longest_row <= std::min(length, longest_read_back);
  const std::int64_t count = ceil_div(problem.entries, length);
  // A slice or a span may start anywhere.
  const std::string body = fmt::format(
      "if (u64(product.dense) % {0} == 0) return fm::matrix_piece<{1}, {1}, {2}>(product, thread);\n"
      "  fm::matrix_piece<{1}, 1, {2}>(product, thread);",
      lanes * size_of(problem.element), lanes, reads_back);
  return {length, count, on_gpu(problem, "fm_sparse_matrix", body, across * count, block_threads, resident_blocks),
          !reads_back};
}

Pieces pieces_for_cores(const SparseProblem& problem) {
  constexpr std::int64_t register_bytes = 256;
  const std::int64_t count = ceil_div(problem.entries, longest_piece);
  const std::int64_t lanes = power_of_two_in(std::min(problem.width, register_bytes / size_of(problem.element)));
  const std::string body = problem.width == 1 && kind_of(problem.element) == detail::Kind::Float
                               ? fmt::format("fm::vector_piece<{}>(product, block);", longest_piece)
                               : fmt::format("fm::matrix_piece<{}>(product, block);", lanes);
  return {longest_piece, count, on_cpu(problem, "fm_sparse", body, count, problem.entries * problem.width)};
}

}  // namespace

Pieces pieces_for(const SparseProblem& problem, const jit::Target& target) {
  if (!target.is_gpu()) return pieces_for_cores(problem);
  return problem.width == 1 ? pieces_for_warps(problem, target) : pieces_for_threads(problem, target);
}

SparseKernel carry_kernel(const SparseProblem& problem, const Pieces& pieces, const jit::Target& target) {
  const std::int64_t carries = pieces.count * problem.width;
  const std::string body =
      fmt::format("fm::add_carries<{}>(product, {});", carry_group, target.is_gpu() ? "thread" : "block");
  return target.is_gpu() ? on_gpu(problem, "fm_sparse_carries", body, carries)
                         : on_cpu(problem, "fm_sparse_carries", body, carries, carries * carry_group);
}

}  // namespace fusemat::routines
