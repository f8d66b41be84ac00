// Plans the benchmark's workloads at full size without running them, and prints what they cost.

#include <fmt/format.h>

#include <cmath>
#include <fusemat/fusemat.hpp>

#include "dry_device.hpp"
#include "harness/options.hpp"
#include "meter.hpp"
#include "programs.hpp"

namespace costs {
namespace {

template <class... Cells>
void print_row(const Cells&... cells) {
  fmt::print("{:<22}{:>10}{:>10}{:>10}{:>7}{:>9}{:>12}{:>9}\n", cells...);
}

void print_costs(const bench::Workload& workload, const bench::Program& program) {
  Meter meter;
  meter.watch(program.call);
  const Costs costs = meter.costs();
  const auto ideal = static_cast<double>(workload.ideal_bytes());
  const std::string ratio = ideal > 0 ? fmt::format("{:.2f}", static_cast<double>(costs.bytes_moved) / ideal) : "";
  print_row(workload.name, costs.bytes_moved >> 20, ratio, costs.launches, costs.plans, costs.kernels,
            std::llround(costs.all_compiles), std::llround(costs.longest_compile));
}

}  // namespace
}  // namespace costs

int main(int count, char** arguments) try {
  if (count < 2 || !costs::DryDevice::instance().plan_for(arguments[1])) {
    throw std::invalid_argument(
        "usage: fusemat_traffic h100|cpu [--group NAME] [--shrink K] [--explain] [--source] [WORKLOAD...]");
  }
  const fusemat::UseDevice dry{fusemat::Device::cpu()};
  const bench::Options options = bench::parse_options(count - 1, arguments + 1, 0);
  if (options.listings.empty())
    costs::print_row("workload", "MiB", "of ideal", "launches", "plans", "kernels", "compile ms", "longest");
  for (const bench::Workload& workload : options.workloads) {
    const bench::Program program = bench::fusemat_program(workload);
    if (options.listings.empty()) costs::print_costs(workload, program);
    for (const std::string& listing : options.listings)
      fmt::print("// {}: {}\n{}\n", workload.name, listing, bench::describe(listing, program));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
