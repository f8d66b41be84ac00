// The numbers were fitted to 53 kernels for each compiler, of 30 ms to 17 s, with NVRTC 13.0 and g++ 12 on an EPYC.
// Most estimates are within a factor of two.

#include "compile_time.hpp"

#include "jit/emit/emit.hpp"

namespace costs {
namespace {

namespace jit = fusemat::jit;

/// NVRTC takes longest over accesses and collectives, each as often as it is unrolled.
double nvrtc_time(const jit::Kernel& kernel) {
  double time = 40;
  for (const jit::Instruction& instruction : kernel.instructions) {
    double copies = 1;
    for (int axis = 0; axis < kernel.axis_count(); ++axis) {
      if ((instruction.works_along() & jit::group_bit(axis)) != 0)
        copies *= kernel.axes[axis].repeat * kernel.axes[axis].unrolled;
      if ((instruction.works_along() & jit::lane_bit(axis)) != 0) copies *= kernel.axes[axis].lanes;
    }
    time += copies * (instruction.is_access() ? 1.75 : 0.15);
    if (is_among(instruction.code, jit::Code::Reduce, jit::Code::Scan)) time += 35;
  }
  return time;
}

/// g++ unrolls little, but slows down in a long function.
double host_time(const jit::Kernel& kernel) {
  const jit::Source source = jit::emit(kernel);
  const double kilobytes = static_cast<double>(source.text.size() - source.text.rfind(source.entry)) / 1000;
  const auto scans = std::ranges::count(kernel.instructions, jit::Code::Scan, &jit::Instruction::code);
  return 35 + (20 + kilobytes) * kilobytes + 150 * static_cast<double>(scans);
}

}  // namespace

double compile_time(const jit::Kernel& kernel) {
  return kernel.dialect == jit::Dialect::Cuda ? nvrtc_time(kernel) : host_time(kernel);
}

}  // namespace costs
