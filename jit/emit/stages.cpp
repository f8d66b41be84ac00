#include "jit/emit/stages.hpp"

#include <algorithm>
#include <utility>

namespace fusemat::jit {
namespace {

int bytes_for(const Kernel& kernel, const Instruction& shift) {
  const auto rows =
      static_cast<int>(std::min<std::int64_t>(std::abs(shift.bound.literal), kernel.axes[shift.axis].lanes));
  return kernel.block_threads() * rows * kernel.axes[kernel.vector_axis].lanes * size_of(shift.type);
}

/// Between neighbours along `axis`, in the memory of a stage on the CPU.
int stride_in_memory(const Kernel& kernel, int axis) {
  return axis == kernel.vector_axis ? 1 : kernel.axes[kernel.vector_axis].lanes;
}

/// The current element behind the pointer that has the name of `id`.
Expression place_in_memory(Context& context, Id id) {
  const Kernel& kernel = context.kernel;
  Expression place = Geometry::variable(Loop{kernel.vector_axis, true});
  for (int axis = 0; axis < kernel.vector_axis; ++axis) {
    if (kernel.axes[axis].lanes == 1) continue;
    place =
        infix(infix(Geometry::variable(Loop{axis, true}), "*", literal(stride_in_memory(kernel, axis))), "+", place);
  }
  return element_of(variable_named(context.names.value(id)), place);
}

void define_in_memory(Context& context, Id id) {
  context.definitions[id] = {context.in_memory(id, place_in_memory(context, id))};
}

void declare_in_memory(Context& context, Id id) {
  const Kernel& kernel = context.kernel;
  int points = 1;
  int slack = 0;  // for shifts, which reach no further than the margins
  for (int axis = 0; axis <= kernel.last_outer_axis(); ++axis) {
    const Axis& own = kernel.axes[axis];
    points *= own.lanes;
    if (own.lanes > 1) slack += std::max(own.lead_in, own.lead_out) * stride_in_memory(kernel, axis);
  }
  const std::string& name = context.names.value(id);
  context.text.line("fm::Stage<{}, {}, {}> {}_memory;", context.type_of(id), points, slack, name);
  context.text.line("{0}* {1} = {1}_memory.filled_with({2});", context.type_of(id), name, context.filler(id));
}

}  // namespace

void declare_stages(Context& context) {
  const Kernel& kernel = context.kernel;
  const auto is_declared = [](const Instruction& instruction) {
    return is_among(instruction.code, Code::Delay, Code::Keep);
  };
  if (std::ranges::any_of(kernel.instructions, is_declared)) context.text.paragraph("The rows that each step keeps.");
  for (Id id = 0; id < kernel.size(); ++id) {
    if (!is_declared(kernel[id])) continue;
    if (context.geometry.on_gpu()) {
      const Loops loops = context.geometry.loops(kernel[id].varies);
      context.geometry.declare(context.type_of(id), context.names.value(id), loops, context.filler(id).text);
      context.define_array(id, context.names.value(id), loops);
    } else {
      declare_in_memory(context, id);
      if (kernel[id].code == Code::Delay) define_in_memory(context, id);
    }
  }
}

void advance_delays(Context& context) {
  const Kernel& kernel = context.kernel;
  if (std::ranges::count(kernel.instructions, Code::Delay, &Instruction::code) > 0) context.text.paragraph();
  for (Id id = kernel.size() - 1; id >= 0; --id) {  // the oldest row first
    if (kernel[id].code != Code::Delay) continue;
    const Loops loops = context.geometry.loops(kernel[id].varies);
    const Id source = kernel[id].operands[0];
    if (!context.geometry.on_gpu()) {
      context.text.line("fm::exchange({}, {});", context.names.value(id), context.names.value(source));
    } else if (loops.empty()) {
      context.text.line("{} = {};", context[id], context[source]);
    } else {
      const Loops rows(loops.begin(), loops.end() - 1);
      context.geometry.open(rows, false);
      context.text.line("{} = {};", context.geometry.element(context.names.value(id), rows),
                        context.pack_of(source, loops.back().axis));
      context.text.close(rows.size());
    }
  }
}

void point_beside(Context& context, Id shift) {
  const Instruction& own = context.kernel[shift];
  const std::int64_t distance = own.bound.literal * stride_in_memory(context.kernel, own.axis);
  context.text.line("const {}* const {} = {} {} {};", context.type_of(shift), context.names.value(shift),
                    context.names.value(own.operands[0]), distance < 0 ? '-' : '+', std::abs(distance));
  define_in_memory(context, shift);
}

void keep(Context& context, Id id) {
  context.text.line("{} = {};", place_in_memory(context, id), context[context.kernel[id].operands[0]]);
  define_in_memory(context, id);
}

void exchange_rows(Context& context, const std::vector<Id>& shifts) {
  const Kernel& kernel = context.kernel;
  for (auto next = shifts.begin(); next != shifts.end();) {
    std::vector<std::pair<Id, int>> places;
    int bytes = 0;
    for (; next != shifts.end() && (bytes == 0 || bytes + bytes_for(kernel, kernel[*next]) <= exchanged_bytes);
         ++next) {
      places.emplace_back(*next, std::exchange(bytes, bytes + bytes_for(kernel, kernel[*next])));
    }
    context.scratch_bytes = std::max(context.scratch_bytes, bytes);
    for (const std::string_view step : {"offer", "take"}) {
      context.text.line("__syncthreads();");
      for (const auto& [id, place] : places) {
        context.text.line("fm::{}_rows<{}, {}>({}, shared.scratch + {});", step, kernel[id].bound.literal,
                          kernel.block_threads(), context.names.value(id), place / 8);
      }
    }
  }
}

}  // namespace fusemat::jit
