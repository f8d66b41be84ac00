// Limits that vary with the card, the driver and NVRTC: the bytes of a kernel's arguments, and the size of a cluster.

#include <complex>

#include "compile/nvrtc.hpp"
#include "graph/window.hpp"
#include "jit/emit/emit.hpp"
#include "runtime/evaluate.hpp"
#include "support/child.hpp"
#include "support/driver.hpp"
#include "support/expect.hpp"
#include "support/workload_plans.hpp"

namespace {

namespace jit = fm::jit;
using Complex = std::complex<double>;
using fm::range;

std::vector<jit::Kernel> kernels_of(const fm::plan::Plan& plan) {
  std::vector<jit::Kernel> kernels;
  for (const fm::plan::Task& task : plan.tasks) kernels.push_back(std::get<fm::plan::KernelCall>(task.call).kernel);
  return kernels;
}

/// Of the kernel that takes most, when `result` is planned for a card that allows `limit`.
std::size_t argument_bytes(const fm::detail::Ref& result, int limit) {
  jit::Target target = jit::reference_gpu;
  target.argument_bytes = limit;
  std::size_t most = 0;
  const std::vector roots{result};
  fm::runtime::with_tape({roots}, [&](const fm::plan::Tape& tape) {
    for (const jit::Kernel& kernel : kernels_of(fm::plan::make_plan(tape.key(), target))) {
      most = std::max(most, jit::argument_layout(kernel).bytes);
    }
  });
  return most;
}

fm::Vector<Complex> many_constants() {
  fm::Vector<Complex> z{{0, 0}, {1, 1}};
  for (int i = 0; i < 1000; ++i) z += Complex(i, 1);
  return z;
}

fm::Vector<float> many_inputs() {
  fm::Vector<float> total{0, 1};
  for (int i = 0; i < 200; ++i) total += fm::Vector<float>{1, 2};
  return total;
}

fm::Vector<float> many_strides() {
  const auto x = counting<float>({4096});
  fm::Vector<float> total{0, 0, 0};
  for (int i = 0; i < 200; ++i) total += x(range(i, i + 2 * (i + 2) + 1, i + 2));
  return total;
}

/// Views cost nothing to repeat, so all of them gather in the last kernel, each with a start of its own.
fm::Vector<float> many_starts() {
  fm::Vector<float> x = counting<float>({16384});
  for (int i = 0; i < 100; ++i) x = reshape(reshape(x, {-1, 2})(range(64, x.size() / 2), fm::all), -1);
  return x;
}

TEST_CASE("no kernel is planned with more arguments than the card takes" * doctest::test_suite("host")) {
  const fm::detail::Window::Pause nothing_runs;
  const fm::Fusion fused{true};
  const std::vector<std::pair<fm::detail::Ref, int>> programs{{many_constants().node(), 4096},
                                                              {many_inputs().node(), 256},
                                                              {many_strides().node(), 256},
                                                              {many_starts().node(), 128}};
  for (const auto& program : programs) {
    CAPTURE(&program - programs.data());
    CHECK(argument_bytes(program.first, 32764) > program.second);
    CHECK(argument_bytes(program.first, program.second) <= program.second);
    CHECK(argument_bytes(program.first, 64) <= 64);
  }
  CHECK_REFUSED(ValueError, "bytes of arguments, and a kernel on this device can have at most 8",
                argument_bytes(programs[0].first, 8));
}

TEST_CASE("a loop that adds 16,000 bytes of constants") { check(many_constants(), {{499'500, 1000}, {499'501, 1001}}); }

#if FUSEMAT_HAVE_CUDA
TEST_CASE("the PTX of such a loop is shown by any NVRTC" * doctest::test_suite("host")) {
  const fm::detail::Window::Pause nothing_runs;
  CHECK(fm::ptx(many_constants()).find(".entry") != std::string::npos);
}

CHILD_CASE("the limit on arguments") {
  fmt::print("{} bytes\n", fm::devices::backend(fm::current_device()).target().argument_bytes);
}

TEST_CASE("arguments beyond 4096 bytes need NVRTC 12.1") {
  if (!on_stand_in()) return;
  check_child(run_child("the limit on arguments", {"STAND_IN_DRIVER_VERSION=99000"}),
              jit::nvrtc_is_at_least(1201) ? "32764 bytes" : "4096 bytes");
  check_child(run_child("the limit on arguments", {"STAND_IN_ARCHITECTURE=61"}), "4096 bytes");
}
#endif

TEST_CASE("no cluster is planned larger than the card allows" * doctest::test_suite("host")) {
  for (const int allowed : {1, 2, 4, 8}) {
    jit::Target target = jit::reference_gpu;
    target.cluster_blocks = allowed;
    std::int64_t largest = 1;
    for (const WorkloadPlan& workload : workload_plans(target, false)) {
      for (const jit::Kernel& kernel : kernels_of(workload.plan)) {
        for (const jit::Axis& axis : kernel.axes) {
          if (axis.blocks == jit::Axis::Blocks::Cluster) largest = std::max(largest, axis.count.literal);
        }
      }
    }
    CHECK(largest == allowed);
  }
}

TEST_CASE("long rows are centred, in clusters as large as the card allows") {
  const jit::Target& target = fm::devices::backend(fm::current_device()).target();
  if (!target.is_gpu()) return;
  fmt::print("clusters of {}\n", target.cluster_blocks);
  if (target.architecture == 90 && target.multiprocessors >= 100) CHECK(target.cluster_blocks == 8);  // a whole H100
  const std::int64_t rows = std::max(8, target.multiprocessors);
  for (const std::int64_t length : {40'000, 150'000}) {
    const fm::Matrix<int> x = fm::eval(fm::arange<int>(rows)(fm::all, fm::new_axis) + fm::arange<int>(length));
    const fm::Matrix<int> centred = fm::eval(x - max(x, fm::axis(1), fm::keep_dims));
    CHECK(sum(centred != fm::arange<int>(length) - (length - 1)).item() == 0);
  }
}

TEST_CASE("a small card, or a slice of one, gets smaller clusters or none") {
  if (!on_stand_in()) return;
  check_child(run_child("long rows are centred*", {"STAND_IN_CLUSTER_BLOCKS=3"}), "clusters of 2");
  check_child(run_child("long rows are centred*", {"STAND_IN_CLUSTER_BLOCKS=0"}), "clusters of 1");
}

}  // namespace
