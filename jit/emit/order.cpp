#include "jit/emit/order.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fusemat::jit {
namespace {

/// The type in the prelude that makes keys, and results of them.
std::string kind_of_keys(const Context& context, Id order) {
  const Instruction& instruction = context.kernel[order];
  const Id source = instruction.operands[0];
  if (!selects(instruction.fold)) {
    return fmt::format("fm::{}<{}, {}>", sorts_places(instruction.fold) ? "Placed" : "Sorted", context.type_of(source),
                       sorts_down(instruction.fold));
  }
  const bool only_compares =
      context.kernel.axes[instruction.axis].threads == 1 && is_inexact(context.kernel[source].type);
  return fmt::format("fm::{}<{}>", only_compares ? "Unchanged" : "Ranked", context.type_of(source));
}

std::string keys_of(Context& context, Id order) { return context.names.value(order) + "_keys"; }

Expression rank_of(const Context& context, const Instruction& selection) {
  if (selection.fold == Fold::Select) return spliced("int({})", context[selection.operands[1]]);
  return spliced("({} - 1) / 2", context.names.number(context.kernel.axes[selection.axis].extent));
}

void order_on_gpu(Context& context, Id order) {
  const Instruction& instruction = context.kernel[order];
  const Axis& axis = context.kernel.axes[instruction.axis];
  const bool spans_warps = axis.threads > 32;
  const int keys = selects(instruction.fold) ? axis.threads / 32 : axis.tile();
  const int bytes = key_bytes(instruction.fold, context.kernel[instruction.operands[0]].type);
  if (spans_warps) context.scratch_bytes = std::max(context.scratch_bytes, keys * bytes);
  if (selects(instruction.fold)) {
    context.text.line("fm::select_key<{}>({}, {}{});", axis.threads, keys_of(context, order),
                      rank_of(context, instruction), spans_warps ? ", shared" : "");
  } else {
    context.text.line("fm::sort_keys<{}>({}{});", axis.threads, keys_of(context, order),
                      spans_warps ? ", shared.scratch" : "");
  }
}

}  // namespace

void declare_keys(Context& context, Id order, const Loops& loops) {
  context.geometry.declare(kind_of_keys(context, order) + "::Key", keys_of(context, order), loops);
}

void take_key(Context& context, Id order, const Loops& loops) {
  const Instruction& instruction = context.kernel[order];
  const std::string kind = kind_of_keys(context, order);
  const Expression key =
      spliced("{}::key({}, {})", kind, context[instruction.operands[0]], context.geometry.position(instruction.axis));
  const Condition is_in_row = context.geometry.in_range(axis_bits(instruction.axis));
  context.text.line("{} = {};", context.geometry.element(keys_of(context, order), loops),
                    is_in_row.choosing(key, spliced("fm::last_key<{}::Key>()", kind)));
}

void order_keys(Context& context, Id order, const Loops& loops) {
  const Instruction& instruction = context.kernel[order];
  Geometry& geometry = context.geometry;
  const std::string keys = keys_of(context, order);
  Expression key = geometry.element(keys, loops);
  if (geometry.on_gpu()) {
    order_on_gpu(context, order);
  } else {
    context.text.line("fm::sort_side_by_side({}, {});", keys, geometry.extent(loops.front()));
    if (selects(instruction.fold)) {
      // A lane past the last row may have any rank.
      const Expression rank =
          spliced("fm::clamp_index({}, {})", rank_of(context, instruction), geometry.extent(loops.front()));
      key = element_of(element_of(variable_named(keys), rank), Geometry::variable(loops.back()));
    }
  }

  const std::string& name = context.names.value(order);
  geometry.declare(context.type_of(order), name, loops);
  Loops points = loops;
  std::erase_if(points, [&](Loop loop) { return geometry.extent(loop) == 1; });
  geometry.open(points, true);
  context.text.line("{} = {}::result({});", geometry.element(name, loops), kind_of_keys(context, order), key);
  context.text.close(points.size());
  context.define_array(order, name, loops);
}

}  // namespace fusemat::jit
