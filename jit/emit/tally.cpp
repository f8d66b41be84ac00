#include "jit/emit/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "jit/emit/body.hpp"
#include "jit/emit/statements.hpp"

namespace fusemat::jit {

void write_body_with_tally(Context& context) {
  const Kernel& kernel = context.kernel;
  const Instruction& store = *std::ranges::find_if(kernel.instructions, &Instruction::scatters);
  const std::string arguments = fmt::format("{}, {}, {}, {}", fold_type(store.fold), row(store.type).source,
                                            kernel.block_threads(), kernel.tally.slots);
  Text& text = context.text;
  if (kernel.tally.tagged) {
    text.line("using Shared = fm::TaggedTally<{}, {}>;", arguments, kernel.tally.looks_first);
  } else {
    text.line("using Shared = fm::Tally<{}, {}>;", arguments, kernel.tally.copies);
  }
  text.line("__shared__ Shared shared;");
  text.line("shared.clear();");
  write_body(context);
  text.line("shared.pass_on({});", context.names.parameter(store.parameter));
}

}  // namespace fusemat::jit
