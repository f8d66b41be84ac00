#include "jit/emit/scan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jit/emit/packing.hpp"
#include "jit/emit/statements.hpp"

namespace fusemat::jit {
namespace {

bool has_base(const Context& context, const Instruction& scan) {
  return scan.fold == Fold::Sum && is_inexact(scan.type) && context.kernel.axes[scan.axis].looped;
}

/// The loops that a thread has a row for each point of.
Loops rows_of(const Context& context, const Instruction& scan) {
  return context.geometry.loops(scan.varies & ~axis_bits(scan.axis));
}

Expression base_of(const Context& context, Id scan) { return spliced("base_of_{}", context.accumulator(scan)); }

}  // namespace

bool is_scan_of_packs(const Kernel& kernel, const Instruction& instruction) {
  if (instruction.code != Code::Scan) return false;
  return kernel.axes[instruction.axis].threads * kernel.axes[instruction.axis].lanes > 1;
}

void declare_carry(Context& context, Id scan) {
  const Instruction& instruction = context.kernel[scan];
  if (instruction.links_blocks()) return;  // which comes from the board
  const Loops rows = rows_of(context, instruction);
  const std::string_view type = context.type_of(scan);
  const std::string name = context.names.fresh("carry");
  const std::string identity = fmt::format("{}::identity<{}>()", fold_type(instruction.fold), type);
  context.geometry.declare(type, name, rows, identity);
  if (has_base(context, instruction)) context.geometry.declare(type, "base_of_" + name, rows, identity);
  context.accumulators[scan] = context.geometry.element(name, rows);
}

Expression scan_element(Context& context, Id scan) {
  const Instruction& instruction = context.kernel[scan];
  const Expression& carry = context.accumulator(scan);
  context.text.line("{} = {};", carry, combined(instruction, carry, context[instruction.operands[0]]));
  return has_base(context, instruction) ? combined(instruction, base_of(context, scan), carry) : carry;
}

void scan_packs(Context& context, Id scan, const Loops& loops) {
  const Instruction& instruction = context.kernel[scan];
  const Axis& axis = context.kernel.axes[instruction.axis];
  const Loops rows = rows_of(context, instruction);
  const std::string& name = context.names.value(scan);
  const Expression packs = context.geometry.element(name, rows);
  const std::string fold = fold_type(instruction.fold);
  if (axis.threads > 32) {
    const int totals = instruction.links_blocks() ? 2 * axis.threads * instruction.width
                                                  : context.kernel.block_threads() / 32 * axis.repeat;
    context.scratch_bytes = std::max(context.scratch_bytes, totals * std::max(4, size_of(instruction.type)));
  }
  if (counts_flags(context.kernel, instruction)) return count_flags(context, scan, loops);

  context.geometry.open(rows, false);
  if (instruction.links_blocks()) {
    context.text.line("fm::scan_across_blocks<{}, {}, {}>({}, {}, block, {}, shared);", fold, axis.threads,
                      instruction.width, packs, context.names.parameter(instruction.parameter),
                      context.names.number(instruction.bound));
  } else if (axis.threads > 32) {
    context.text.line("fm::scan_block<{}, {}>({}, {}, shared);", fold, axis.threads, packs, context.accumulator(scan));
  } else if (axis.threads > 1) {
    context.text.line("fm::scan_warp<{}, {}>({}, {});", fold, axis.threads, packs, context.accumulator(scan));
  } else {
    context.text.line("fm::scan_thread<{}>({}, {});", fold, packs, context.accumulator(scan));
  }
  context.text.close(rows.size());
  if (!has_base(context, instruction)) return;

  const Expression element = context.geometry.element(name, loops);
  Loops points = loops;
  std::erase_if(points, [&](Loop loop) { return context.geometry.extent(loop) == 1; });
  context.geometry.open(points, true);
  context.text.line("{} = {};", element, combined(instruction, base_of(context, scan), element));
  context.text.close(points.size());
}

void end_turn_of_scan(Context& context, Id scan) {
  if (!has_base(context, context.kernel[scan])) return;
  const Loops rows = rows_of(context, context.kernel[scan]);
  context.geometry.open(rows, true);
  context.text.line("fm::settle({}, {});", base_of(context, scan), context.accumulator(scan));
  context.text.close(rows.size());
}

}  // namespace fusemat::jit
