#include "jit/emit/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "jit/emit/body.hpp"
#include "jit/emit/statements.hpp"
#include "jit/emit/tiles.hpp"

namespace fusemat::jit {

void write_body_with_tally(Context& context) {
  const Kernel& kernel = context.kernel;
  const Instruction& store = *std::ranges::find_if(kernel.instructions, &Instruction::scatters);
  const std::string arguments = fmt::format("{}, {}, {}, {}", fold_type(store.fold), row(store.type).source,
                                            kernel.block_threads(), kernel.tally.slots);
  Text& text = context.text;
  const bool has_strip = kernel.tally.row > 0;
  if (has_strip) {
    text.line("using Shared = fm::StripTally<{}, {}, {}>;", arguments, kernel.tally.row, kernel.tally.width);
  } else if (kernel.tally.tagged) {
    text.line("using Shared = fm::TaggedTally<{}, {}>;", arguments, kernel.tally.looks_first);
  } else {
    text.line("using Shared = fm::Tally<{}, {}>;", arguments, kernel.tally.copies);
  }
  has_strip ? text.line("{}", memory_from_launch(context, kernel.tally.slots * size_of(store.type)))
            : text.line("__shared__ Shared shared;");
  text.line("shared.clear();");
  write_body(context);
  const Expression array = variable_named(context.names.parameter(store.parameter));
  text.line("shared.pass_on({});", has_strip ? infix(array, "+", context.geometry.origin(kernel.vector_axis)) : array);
}

}  // namespace fusemat::jit
