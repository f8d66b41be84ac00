#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "fusemat/detail/inspect.hpp"
#include "fusemat/error.hpp"
#include "graph/window.hpp"
#include "inspect/describe.hpp"
#include "runtime/evaluate.hpp"

namespace fusemat {
namespace detail {
namespace {

/// Stores the arrays that `roots` read and the program still holds, so that neither form is charged for them.
void store_inputs(std::span<const Ref> roots) {
  std::vector<Ref> inputs;
  runtime::with_tape({roots}, [&](const plan::Tape& tape) {
    for (plan::ValueId id = 0; id < tape.size(); ++id) {
      Node& node = tape.node(id);
      const bool is_root = std::ranges::any_of(roots, [&](const Ref& root) { return root.get() == &node; });
      if (node.handles > 0 && !is_root && !node.is_stored() && !node.borrows) inputs.push_back(share(node));
    }
  });
  evaluate(inputs);
}

/// Times batches of about 20 ms, so that the wait at the end of each counts for little.
FusionReport::Run measure(std::span<const Ref> roots, bool fused) {
  runtime::Rehearsal last = runtime::rehearse(roots, fused);
  const auto seconds_each = [&](int runs) {
    devices::wait_for_all_devices();
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run) {
      last.results.clear();
      last = runtime::rehearse(roots, fused);
    }
    devices::wait_for_all_devices();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
  };
  const int runs = static_cast<int>(std::clamp(0.02 / seconds_each(2), 1.0, 1000.0));
  std::array<double, 5> times{};
  for (double& time : times) time = seconds_each(runs);
  std::ranges::sort(times);
  return {times[times.size() / 2], last.kernels, last.bytes};
}

double largest_difference(const Ref& a, const Ref& b) {
  const auto apply = [&](Op op, DType type, std::vector<Ref> operands) {
    return elementwise(op, type, a->shape, operands, {});
  };
  const DType wide = kind_of(a->type) == Kind::Complex ? DType::Complex128 : DType::Float64;
  const auto widened = [&](const Ref& node) { return node->type == wide ? node : apply(Op::Cast, wide, {node}); };
  const Ref x = widened(a);
  const Ref y = widened(b);
  const Ref both_nan =
      apply(Op::LogicalAnd, DType::Bool, {apply(Op::IsNan, DType::Bool, {x}), apply(Op::IsNan, DType::Bool, {y})});
  const Ref agree = apply(Op::LogicalOr, DType::Bool, {apply(Op::Equal, DType::Bool, {x, y}), both_nan});
  const Ref gap = apply(Op::Abs, DType::Float64, {apply(Op::Subtract, wide, {x, y})});
  double largest = 0;
  download(
      reduce(Fold::Max, apply(Op::Where, DType::Float64, {agree, constant(DType::Float64, {}), gap}), ~AxisSet{0}, {}),
      &largest);
  return largest;
}

}  // namespace

FusionReport compare_fusion(const std::function<std::vector<Ref>()>& work) {
  std::vector<Ref> roots;
  {
    const Window::Pause whole_graph;
    roots = work();
  }
  const std::vector<std::vector<Ref>> groups = runtime::by_device(roots);
  if (groups.size() > 1) throw DeviceError("compare_fusion: the results must be on one device");
  if (!groups.empty()) store_inputs(groups[0]);
  const std::vector<Ref> fused = groups.empty() ? std::vector<Ref>{} : runtime::rehearse(groups[0], true).results;
  if (fused.empty()) {
    throw ValueError(
        "compare_fusion: the callable returned nothing that is still to be computed; return the formula without eval");
  }

  FusionReport report;
  const std::vector<Ref> unfused = runtime::rehearse(groups[0], false).results;
  for (std::size_t k = 0; k < fused.size(); ++k) {
    const double difference = largest_difference(fused[k], unfused[k]);
    if (std::isnan(difference) || difference > report.max_difference) report.max_difference = difference;
  }
  report.fused = measure(groups[0], true);
  report.unfused = measure(groups[0], false);
  return report;
}

}  // namespace detail

std::string to_string(const FusionReport& report) {
  const auto line = [](std::string_view name, const FusionReport::Run& run) {
    return fmt::format("{:<8}{:>12.1f} us{:>9}{:>13}{:>10.1f} GB/s\n", name, run.seconds * 1e6, run.kernels,
                       plan::format_bytes(static_cast<double>(run.bytes)), run.bytes_per_second() / 1e9);
  };
  return fmt::format("{:>23}{:>9}{:>13}{:>15}\n{}{}speed-up {:.2f}x, largest difference {}", "time", "kernels", "moved",
                     "bandwidth", line("fused", report.fused), line("unfused", report.unfused), report.speedup(),
                     report.max_difference);
}

}  // namespace fusemat
