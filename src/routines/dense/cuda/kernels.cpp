#include "routines/dense/cuda/kernels.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "routines/own_kernels.hpp"

namespace fusemat::routines::dense {
namespace {

constexpr int block_threads = 256;
constexpr int tile_side = 32;

std::int64_t blocks_for(std::int64_t threads) { return ceil_div(threads, block_threads); }

template <class Job>
std::span<const std::byte> bytes_of(const Job& job) {
  return std::as_bytes(std::span(&job, 1));
}

}  // namespace

void Kernels::copy(const Source& from, const Matrices& to, Part least, bool conjugates) const {
  const struct {
    Source from;
    std::byte* to;
    std::int64_t stride;
    int count, rows, columns;
    bool is_lower, conjugates;
  } job{from, to.data, to.stride, to.count, to.rows, to.columns, least == Part::LowerTriangle, conjugates};
  const std::string type = fmt::format("MatrixCopy<{}>", row(to.type).source);
  const bool transposes = std::abs(from.column_stride) < std::abs(from.row_stride);
  if (!transposes || to.shorter_side() < tile_side / 2)
    return launch(type, blocks_for(std::int64_t{to.count} * to.rows * to.columns), bytes_of(job));
  launch(type, to.count * ceil_div(to.rows, tile_side) * ceil_div(to.columns, tile_side), bytes_of(job),
         "using Shared = Job::Tile;\n  __shared__ Shared shared;\n  job.run(shared);");
}

void* Kernels::list(const std::byte* first, std::int64_t bytes_apart, int count) const {
  const struct {
    std::byte* list;
    const std::byte* first;
    std::int64_t bytes_apart, count;
  } job{workspace_.take(DType::UInt64, count, 1).data, first, bytes_apart, count};
  launch("MatrixList", blocks_for(count), bytes_of(job));
  return job.list;
}

void Kernels::follow_swaps(const Matrices& swaps, const Matrices& order) const {
  const struct {
    std::byte *swaps, *order;
    std::int64_t count;
    int steps, rows;
  } job{swaps.data, order.data, order.count, swaps.rows, order.rows};
  launch("RowOrder", blocks_for(order.count), bytes_of(job));
}

void Kernels::form_q(const Matrices& a, const Matrices& scales, const Matrices& q) const {
  const struct {
    std::byte *a, *scales, *q;
    std::int64_t a_stride;
    int count, rows, columns, steps;
  } job{a.data, scales.data, q.data, a.stride, q.count, q.rows, q.columns, scales.rows};
  launch(fmt::format("Reflections<{}>", row(a.type).source), blocks_for(std::int64_t{q.count} * q.columns),
         bytes_of(job));
}

void Kernels::launch(const std::string& job, std::int64_t blocks, std::span<const std::byte> arguments,
                     std::string_view body) const {
  const std::string code = fmt::format(
      "using Job = fm::{};\n"
      "extern \"C\" __global__ void __launch_bounds__({}) fm_dense(const Job job) {{\n  {}\n}}\n",
      job, block_threads, body);
  const devices::Program* const program = own_kernel(device_, "fm_dense", code);
  if (workspace_.is_rehearsal()) return;
  launch_own_kernel(device_, {program, {static_cast<std::uint32_t>(blocks), 1, 1}, block_threads, arguments}, stream_);
}

}  // namespace fusemat::routines::dense
