// The numbers were fitted to 144 kernels of random loops for NVRTC 13.0 and 137 for g++ 12, on an EPYC. Four in five
// took 0.75 to 1.6 times their estimate.

#include "plan/compile_time.hpp"

#include "jit/emit/emit.hpp"

namespace fusemat::plan {
namespace {

using jit::Code;

bool is_place_test(Code code) { return is_among(code, Code::InRange, Code::Extend, Code::Div, Code::Mod); }

/// NVRTC takes longest over accesses and places, each as often as it is unrolled.
double nvrtc_time(const jit::Kernel& kernel) {
  double time = 30;
  for (const jit::Instruction& instruction : kernel.instructions) {
    double copies = 1;
    for (int axis = 0; axis < kernel.axis_count(); ++axis) {
      const jit::Axis& own = kernel.axes[axis];
      if ((instruction.works_along() & jit::group_bit(axis)) != 0)
        copies *= (own.side == jit::Axis::Side::Depth ? 1 : own.repeat) * own.unrolled;
      if ((instruction.works_along() & jit::lane_bit(axis)) != 0) copies *= kernel.axes[axis].lanes;
    }
    time += copies * (0.08 + (instruction.is_access() ? 0.57 : 0) + (is_place_test(instruction.code) ? 1.5 : 0));
    if (kernel.sweep) time += 0.23 + 0.03 * copies;
    if (instruction.folds() || is_among(instruction.code, Code::Scan, Code::Recur)) time += 25;
    if (instruction.code == Code::Order) time += 8 * copies;
  }
  return time;
}

/// g++ unrolls little, but slows down in a long function.
double host_time(const jit::Kernel& kernel) {
  const jit::Source source = jit::emit(kernel);
  const double kilobytes = static_cast<double>(source.text.size() - source.text.rfind(source.entry)) / 1000;
  const bool is_quick = source.is_long_and_plain;
  double time = is_quick ? 85 + 0.25 * kilobytes * kilobytes : 18 + (8 + 0.9 * kilobytes) * kilobytes;
  for (const jit::Instruction& instruction : kernel.instructions) {
    if (instruction.is_access() && !kernel.sweep) time += is_quick ? 5 : 10;
    if (instruction.code == Code::InRange && kernel.sweep) time += 5.5;
    if (instruction.folds()) time += 25;
    if (is_among(instruction.code, Code::Scan, Code::Order)) time += 110;
  }
  return time;
}

}  // namespace

double compile_time(const jit::Kernel& kernel) {
  return kernel.dialect == jit::Dialect::Cuda ? nvrtc_time(kernel) : host_time(kernel);
}

}  // namespace fusemat::plan
