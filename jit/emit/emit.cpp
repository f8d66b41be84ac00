// All that surrounds a kernel's body: its comment, its signature, users' functions and the prelude.

#include "jit/emit/emit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "jit/emit/body.hpp"
#include "jit/emit/function.hpp"
#include "jit/emit/table.hpp"
#include "jit/emit/tally.hpp"
#include "jit/emit/tiles.hpp"
#include "jit/prelude.hpp"

namespace fusemat::jit {
namespace {

using Role = Parameter::Role;

std::string declaration(const Kernel& kernel, const Names& names, int index) {
  const Parameter& parameter = kernel.parameters[index];
  const std::string_view type = row(parameter.type).source;
  const std::string& name = names.parameter(index);
  switch (parameter.role) {
    case Role::Input: return fmt::format("const {}* {}", type, name);
    case Role::Partials: return fmt::format("void* {}", name);
    case Role::Scalar: return fmt::format("{} {}", type, name);
    case Role::Number: return fmt::format("{} {}", names.index_type(), name);
    default: return fmt::format("{}* {}", type, name);
  }
}

/// `items` with `separator` after all but the last, in lines of a readable length.
void write_wrapped(Text& text, const std::vector<std::string>& items, char separator, std::string_view indent) {
  std::string line;
  for (const std::string& item : items) {
    if (line.size() + item.size() > 100) text.line("{}{}", indent, std::exchange(line, {}));
    line += (line.empty() ? "" : " ") + item;
    if (&item != &items.back() || separator == ';') line += separator;
  }
  text.line("{}{}", indent, line);
}

void declare_table(Text& text, const Kernel& kernel, const Names& names, const std::string& name,
                   const std::vector<std::string>& parameters) {
  text.line("struct {}_table {{", name);
  text.line("  struct {{");
  write_wrapped(text, parameters, ';', "    ");
  text.line("    {} blocks_x, blocks_y;", names.index_type());
  text.line("  }} entries[{}];", argument_layout(with_table(kernel)).entries);
  text.line("}};");
}

/// Ends a block that its entry has no use for, and gives the others their arguments under the usual names.
void read_entry(Text& text, const Kernel& kernel, const Names& names) {
  text.line("const fm::TableBlock block;");
  text.line("const auto& entry = table.entries[block.entry];");
  text.line("if (block.x >= entry.blocks_x || block.y >= entry.blocks_y) return;");
  for (int index = 0; index < std::ssize(kernel.parameters); ++index)
    text.line("const auto {0} = entry.{0};", names.parameter(index));
}

void open_cuda_kernel(Text& text, const Kernel& kernel, const Names& names, const std::string& name,
                      const std::vector<std::string>& parameters, bool has_table) {
  if (has_table) declare_table(text, kernel, names, name, parameters);
  std::string attributes = fmt::format("__launch_bounds__({}{})", kernel.block_threads(),
                                       kernel.resident_blocks > 0 ? fmt::format(", {}", kernel.resident_blocks) : "");
  for (const Axis& axis : kernel.axes) {
    if (axis.blocks == Axis::Blocks::Cluster)
      attributes += fmt::format(" __cluster_dims__({}, 1, 1)", axis.count.literal);
  }
  text.line("extern \"C\" __global__ void {} {}(", attributes, name);
  write_wrapped(text, has_table ? std::vector{fmt::format("const {}_table table", name)} : parameters, ',', "    ");
  text.open(")");
  if (has_table) read_entry(text, kernel, names);
  if (kernel.overlaps) text.line("fm::wait_for_previous_kernel();");
}

void open_cpu_kernel(Text& text, const Kernel& kernel, const Names& names, const std::string& name,
                     const std::vector<std::string>& parameters) {
  text.open("extern \"C\" void {}(const void* arguments, i64 first_block, i64 last_block)", name);
  text.line("struct Arguments {{");
  write_wrapped(text, parameters, ';', "  ");
  text.line("}};");
  for (int index = 0; index < std::ssize(kernel.parameters); ++index) {
    text.line("const auto {0} = static_cast<const Arguments*>(arguments)->{0};", names.parameter(index));
  }
  text.open("for (i64 block = first_block; block < last_block; ++block)");
}

struct KernelText {
  std::string code;
  int shared_bytes = 0;
};

KernelText kernel_text(const Kernel& launched, const Labels& labels, const std::string& name) {
  const Kernel kernel = without_table(launched);
  Names names(kernel, labels);
  Text text;
  for (const std::string& line : formula_of(kernel, labels)) text.line("// {}", line);
  std::vector<std::string> parameters;
  parameters.reserve(kernel.parameters.size());
  for (int index = 0; index < std::ssize(kernel.parameters); ++index)
    parameters.push_back(declaration(kernel, names, index));

  const bool on_gpu = kernel.dialect == Dialect::Cuda;
  on_gpu ? open_cuda_kernel(text, kernel, names, name, parameters, takes_table(launched))
         : open_cpu_kernel(text, kernel, names, name, parameters);
  const std::size_t top = text.size();
  Context context(kernel, names, text);
  if (takes_table(launched)) context.geometry.block_index = "block";
  kernel.tally.slots > 0 ? write_body_with_tally(context) : write_body(context);
  int shared_bytes = 0;
  if (kernel.has_tiles()) {
    shared_bytes = declare_tiles(context, top);
  } else if (context.scratch_bytes + context.cluster_slots > 0) {
    text.insert(top, "__shared__ Shared shared;");
    text.insert(top,
                fmt::format("using Shared = fm::Workspace<{}, {}>;", context.scratch_bytes, context.cluster_slots));
  }
  text.close(on_gpu ? 1 : 2);
  return {text.str(), shared_bytes};
}

std::size_t aligned(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// Its entry is the first kernel.
bool is_long_and_plain(const Kernel& kernel) {
  const auto needs_unrolling = [](const Instruction& instruction) {
    return instruction.folds() || is_among(instruction.code, Code::Scan, Code::Order, Code::Recur) ||
           is_draw(instruction.op) || instruction.function != nullptr;
  };
  return kernel.sweep || (kernel.size() > 300 && std::ranges::none_of(kernel.instructions, needs_unrolling));
}

Source source_of(std::span<const LabelledKernel> kernels) {
  std::vector<const detail::UserFunction*> functions;
  std::map<std::string, int> name_counts;
  std::string code;
  std::string definitions;
  int shared_bytes = 0;
  for (const auto& [kernel, labels] : kernels) {
    for (const Instruction& instruction : kernel->instructions) {
      if (instruction.function == nullptr || std::ranges::find(functions, instruction.function) != functions.end())
        continue;
      functions.push_back(instruction.function);
      definitions += function_text(*instruction.function, kernel->dialect);
    }
    std::string name = name_of(*kernel);
    if (const int count = ++name_counts[name]; count > 1) name += fmt::format("_{}", count);
    if (!code.empty()) code += '\n';
    const KernelText text = kernel_text(*kernel, labels, name);
    code += text.code;
    if (kernel == kernels.front().kernel) shared_bytes = text.shared_bytes;
  }
  const Kernel& first = *kernels.front().kernel;
  Source source = with_prelude(name_of(first), definitions + code, first.dialect);
  source.shared_bytes = shared_bytes;
  source.is_long_and_plain = is_long_and_plain(first);
  source.may_be_refused = !functions.empty();
  return source;
}

}  // namespace

Source emit(const Kernel& kernel) {
  const LabelledKernel plain{&kernel, {}};
  return source_of({&plain, 1});
}

Source emit_listing(std::span<const LabelledKernel> kernels) {
  std::string heading;
  for (const LabelledKernel& entry : kernels) {
    for (const std::string& line : formula_of(*entry.kernel, entry.labels)) heading += fmt::format("// {}\n", line);
    heading += "//\n";
  }
  heading +=
      "// Generated by fusemat. Compile with --fmad=false to round as it does. Helpers come first, then the "
      "kernels.\n\n";
  Source source = source_of(kernels);
  source.text.insert(0, heading);
  return source;
}

ArgumentLayout argument_layout(const Kernel& kernel) {
  ArgumentLayout layout;
  std::size_t strictest = 1;
  for (const Parameter& parameter : kernel.parameters) {
    std::size_t bytes = parameter.is_pointer() ? sizeof(void*) : size_of(parameter.type);
    if (parameter.role == Role::Number) bytes = kernel.wide_index ? 8 : 4;
    const bool aligned_as_parts = parameter.role == Role::Scalar && kernel.dialect == Dialect::Cpu &&
                                  kind_of(parameter.type) == detail::Kind::Complex;
    const std::size_t alignment = aligned_as_parts ? bytes / 2 : bytes;
    layout.fields.push_back({aligned(layout.bytes, alignment), bytes});
    layout.bytes = layout.fields.back().offset + bytes;
    strictest = std::max(strictest, alignment);
  }
  if (!takes_table(kernel)) return layout;

  // One size for all tables of a kernel, so that it is compiled once, and one that every card takes.
  const std::size_t entry_bytes = aligned(layout.bytes, strictest);
  layout.entries = small_argument_bytes / entry_bytes;
  layout.bytes = layout.entries * entry_bytes;
  for (std::size_t k = 0; layout.fields.size() < layout.entries * kernel.parameters.size(); ++k)
    layout.fields.push_back({layout.fields[k].offset + entry_bytes, layout.fields[k].bytes});
  return layout;
}

}  // namespace fusemat::jit
