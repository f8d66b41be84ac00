#include "jit/emit/packing.hpp"

#include <algorithm>

namespace fusemat::jit {

bool counts_flags(const Kernel& kernel, const Instruction& scan) {
  return scan.links_blocks() && scan.type != DType::Bool && kernel[scan.operands[0]].type == DType::Bool;
}

bool packs(const Instruction& store) { return store.code == Code::Store && store.operands.size() == 2; }

void count_flags(Context& context, Id scan, const Loops& loops) {
  const Instruction& instruction = context.kernel[scan];
  const Axis& axis = context.kernel.axes[instruction.axis];
  const std::string& flags = context.names.value(scan);
  if (const Condition in_row = context.geometry.in_range(axis_bits(instruction.axis)); !in_row.always()) {
    const Expression flag = context.geometry.element(flags, loops);
    context.geometry.open(loops, true);
    context.text.line("{} = {};", flag, in_row.choosing(flag, literal(0)));
    context.text.close(loops.size());
  }
  const std::string name = context.names.fresh("packing");
  context.text.line("const fm::Packing<{}, {}, {}> {}({}, {}, block, {}, shared);", axis.threads, axis.lanes,
                    axis.repeat, name, flags, context.names.parameter(instruction.parameter),
                    context.names.number(instruction.bound));
  context.accumulators[scan] = variable_named(name);

  const Instruction& store = context.kernel[context.users[scan].front()];
  context.text.line("if (block + 1 == {}) {}.store_count({} + {});", context.names.number(instruction.bound), name,
                    context.names.parameter(store.parameter), context.index(store.index));
}

void store_flagged(Context& context, const Instruction& store) {
  const Axis& axis = context.kernel.axes[store.axis];
  context.scratch_bytes = std::max(context.scratch_bytes, axis.threads * axis.lanes * size_of(store.type));
  const Expression repeat = axis.repeat > 1 ? Geometry::variable(Loop{store.axis, false}) : literal(0);
  context.text.line("{}.store({}, {}, {}, shared);", context.accumulator(store.operands[1]),
                    context.names.parameter(store.parameter), repeat, context.pack_of(store.operands[0], store.axis));
}

}  // namespace fusemat::jit
