// All that surrounds a kernel's body: its comment, its signature, users' functions and the prelude.

#include "jit/emit/emit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "jit/emit/body.hpp"
#include "jit/emit/function.hpp"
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

void open_cuda_kernel(Text& text, const Kernel& kernel, const std::string& name,
                      const std::vector<std::string>& parameters) {
  std::string attributes = fmt::format("__launch_bounds__({}{})", kernel.block_threads(),
                                       kernel.resident_blocks > 0 ? fmt::format(", {}", kernel.resident_blocks) : "");
  for (const Axis& axis : kernel.axes) {
    if (axis.blocks == Axis::Blocks::Cluster)
      attributes += fmt::format(" __cluster_dims__({}, 1, 1)", axis.count.literal);
  }
  text.line("extern \"C\" __global__ void {} {}(", attributes, name);
  write_wrapped(text, parameters, ',', "    ");
  text.open(")");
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

std::string kernel_text(const Kernel& kernel, const Labels& labels, const std::string& name) {
  Names names(kernel, labels);
  Text text;
  for (const std::string& line : formula_of(kernel, labels)) text.line("// {}", line);
  std::vector<std::string> parameters;
  parameters.reserve(kernel.parameters.size());
  for (int index = 0; index < std::ssize(kernel.parameters); ++index)
    parameters.push_back(declaration(kernel, names, index));

  const bool on_gpu = kernel.dialect == Dialect::Cuda;
  on_gpu ? open_cuda_kernel(text, kernel, name, parameters) : open_cpu_kernel(text, kernel, names, name, parameters);
  const std::size_t top = text.size();
  Context context(kernel, names, text);
  write_body(context);
  if (context.scratch_bytes + context.cluster_slots > 0) {
    text.insert(top, "__shared__ Shared shared;");
    text.insert(top,
                fmt::format("using Shared = fm::Workspace<{}, {}>;", context.scratch_bytes, context.cluster_slots));
  }
  text.close(on_gpu ? 1 : 2);
  return text.str();
}

/// Its entry is the first kernel.
Source source_of(std::span<const LabelledKernel> kernels) {
  std::vector<const detail::UserFunction*> functions;
  std::map<std::string, int> name_counts;
  std::string code;
  std::string definitions;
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
    code += kernel_text(*kernel, labels, name);
  }
  const Kernel& first = *kernels.front().kernel;
  Source source = with_prelude(name_of(first), definitions + code, first.dialect);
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
  for (const Parameter& parameter : kernel.parameters) {
    std::size_t bytes = parameter.is_pointer() ? sizeof(void*) : size_of(parameter.type);
    if (parameter.role == Role::Number && !kernel.wide_index) bytes = 4;
    const bool aligned_as_parts = parameter.role == Role::Scalar && kernel.dialect == Dialect::Cpu &&
                                  kind_of(parameter.type) == detail::Kind::Complex;
    const std::size_t alignment = aligned_as_parts ? bytes / 2 : bytes;
    layout.fields.push_back({(layout.bytes + alignment - 1) / alignment * alignment, bytes});
    layout.bytes = layout.fields.back().offset + bytes;
  }
  return layout;
}

}  // namespace fusemat::jit
