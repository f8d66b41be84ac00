#include "routines/order/order.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "routines/order/passes.hpp"
#include "routines/own_kernels.hpp"

namespace fusemat::routines {
namespace {

using detail::Fold;

/// `fm::Lines`.
struct Lines {
  const std::byte* elements;
  const std::byte* ranks;
  std::byte* results;
  std::byte* workspace;
  std::int64_t count, length, selected, blocks, pass;
};

std::string code_of(const Pass& pass, DType type, bool on_gpu) {
  if (on_gpu) {
    return fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}, 2) fm_{}(const fm::Lines<{}> lines) {{\n  {}\n}}\n",
        pass.threads, pass.name, row(type).source, pass.body);
  }
  return fmt::format(
      "extern \"C\" void fm_{}(const void* arguments, i64 first_block, i64 last_block) {{\n"
      "  const auto& lines = *static_cast<const fm::Lines<{}>*>(arguments);\n"
      "  for (i64 block = first_block; block < last_block; ++block) {}\n}}\n",
      pass.name, row(type).source, pass.body);
}

class PreparedOrdering final : public devices::Prepared {
 public:
  PreparedOrdering(Device device, const Ordering& ordering) : device_(device), ordering_(ordering) {
    const jit::Target& target = devices::backend(device).target();
    passes_ = target.is_gpu() ? passes_on_gpu(ordering, target) : passes_on_cpu(ordering);
    for (const Pass& pass : passes_.passes)
      programs_.push_back(own_kernel(device, "fm_" + pass.name, code_of(pass, ordering.type, target.is_gpu())));
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return passes_.workspace_bytes; }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    const std::size_t operands = selects(ordering_.fold) ? 2 : 1;
    for (std::size_t k = 0; k < programs_.size(); ++k) {
      const Pass& pass = passes_.passes[k];
      const Lines lines{arguments.address(0),
                        arguments.address(operands - 1),
                        arguments.address(operands),
                        arguments.workspace(),
                        ordering_.lines,
                        ordering_.length,
                        ordering_.selected,
                        pass.blocks_each,
                        pass.number};
      const devices::Launch launch{programs_[k],
                                   {static_cast<std::uint32_t>(pass.blocks), 1, 1},
                                   static_cast<std::uint32_t>(pass.threads),
                                   std::as_bytes(std::span(&lines, 1))};
      launch_own_kernel(device_, launch, stream);
    }
  }

 private:
  Device device_;
  Ordering ordering_;
  Passes passes_;
  std::vector<const devices::Program*> programs_;
};

template <Fold fold>
std::unique_ptr<devices::Prepared> prepare_ordering(Device device, const Signature& signature) {
  const Strided& source = signature.operands[0];
  const std::int64_t length = source.shape[source.shape.size() - 1];
  const std::int64_t lines = element_count(source.shape) / length;
  const std::int64_t selected = selects(fold) ? element_count(signature.operands[1].shape) / lines : 0;
  return std::make_unique<PreparedOrdering>(device, Ordering{fold, source.type, lines, length, selected});
}

template <Fold fold>
constexpr std::pair<Fold, Routine> ordering_called(std::string_view name) {
  return {fold, {.name = name, .accepts = lies_densely, .prepare = prepare_ordering<fold>}};
}

}  // namespace

const Routine& ordering(Fold fold) {
  static constexpr std::array all{
      ordering_called<Fold::Sort>("sort"), ordering_called<Fold::SortDown>("sort_descending"),
      ordering_called<Fold::ArgSort>("argsort"), ordering_called<Fold::ArgSortDown>("argsort_descending"),
      ordering_called<Fold::Select>("select")};
  return std::ranges::find(all, fold, &std::pair<Fold, Routine>::first)->second;
}

}  // namespace fusemat::routines
