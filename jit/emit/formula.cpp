// The formula at the head of a kernel, which follows its instructions.

#include <fmt/ranges.h>

#include <algorithm>

#include "jit/emit/expression.hpp"
#include "jit/emit/names.hpp"

namespace fusemat::jit {
namespace {

constexpr std::size_t most_lines = 12;
constexpr std::size_t longest_unnamed = 72;

class FormulaWriter {
 public:
  FormulaWriter(const Kernel& kernel, const Labels& labels)
      : kernel_(kernel), labels_(labels), names_(kernel, labels), uses_(kernel.size()), forms_(kernel.size()) {
    for (Id id = kernel.size() - 1; id >= 0; --id) {
      if (kernel[id].code != Code::Store && (uses_[id] == 0 || is_draw(kernel[id].op))) continue;
      for (const Id operand : kernel[id].operands) ++uses_[operand];
    }
  }

  std::vector<std::string> write() && {
    for (Id id = 0; id < kernel_.size(); ++id) {
      const Instruction& instruction = kernel_[id];
      if (instruction.code == Code::Store) {
        const std::string_view sign =
            instruction.fold == Fold::Sum || instruction.fold == Fold::CompensatedSum ? "+=" : "=";
        const std::string line = fmt::format("{} {} ", operand_name(instruction), sign);
        const std::string& value = forms_[instruction.operands[0]].text;
        const bool is_written = value == operand_name(instruction) && !lines_.empty();  // under that name, as a step
        if (!is_written) lines_.push_back(line + value);
      } else if (uses_[id] > 0 && is_among(instruction.code, Code::Carry, Code::Recur, Code::State)) {
        describe_loop(id);
      } else if (uses_[id] > 0) {
        define(id, form_of(instruction));
      }
    }
    if (lines_.size() > most_lines) {
      const auto left_out = lines_.size() - most_lines + 1;
      const auto first = lines_.begin() + most_lines - 3;
      *lines_.erase(first, first + static_cast<std::ptrdiff_t>(left_out) - 1) =
          fmt::format("... {} more lines", left_out);
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::string operand_name(const Instruction& access) const {
    const std::string label = label_at(labels_.parameters, access.parameter);
    return (label.empty() ? names_.parameter(access.parameter) : label) + (access.scatters ? "[index]" : "");
  }

  [[nodiscard]] Expression form_of(const Instruction& instruction) const {
    std::vector<Expression> operands;
    operands.reserve(instruction.operands.size());
    for (const Id operand : instruction.operands) operands.push_back(forms_[operand]);
    switch (instruction.code) {
      case Code::Load:
      case Code::Scalar: return {operand_name(instruction)};
      case Code::Apply:
        if (!is_among(instruction.fold, Fold::Replace, Fold::Sum, Fold::Product))
          return function_call(name_of(instruction.fold), operands);
        return maths_for(instruction, operands);
      case Code::Reduce:
      case Code::Order:
      case Code::Total: return function_call(name_of(instruction.fold), operands);
      case Code::Scan: return function_call(fmt::format("cum{}", name_of(instruction.fold)), operands);
      case Code::Attend: return function_call("softmax_weighted", operands);
      case Code::Member: return element_of(operands[0], literal(instruction.bound.literal));
      case Code::Members: return function_call("matrix", operands);
      case Code::Tile:
      case Code::Keep: return operands[0];
      case Code::Delay: return function_call("above", operands);
      case Code::Shift:
        if (instruction.axis != kernel_.vector_axis)
          return function_call(instruction.bound.literal < 0 ? "before" : "after", operands);
        return function_call(instruction.bound.literal < 0 ? "left" : "right", operands);
      case Code::InRange: return {"inside"};
      default: return {"index"};
    }
  }

  void describe_loop(Id id) {
    const Instruction& own = kernel_[id];
    if (own.code == Code::State) {
      forms_[id] = forms_[own.operands[1]];
    } else if (own.code == Code::Carry) {
      forms_[id] = {names_.fresh("state")};
      lines_.push_back(fmt::format("{} = {}", forms_[id].text, forms_[own.operands[0]].text));
    } else {
      std::vector<std::string> sides[2];
      for (std::size_t k = own.guard == no_id ? 0 : 2; k < own.operands.size(); ++k)
        sides[k % 2].push_back(forms_[own.operands[k]].text);
      const std::string when = own.guard == no_id ? "in each turn" : "while " + forms_[own.guard].text;
      lines_.push_back(fmt::format("{}: {} = {}", when, fmt::join(sides[0], ", "), fmt::join(sides[1], ", ")));
    }
  }

  void define(Id id, Expression form) {
    const Instruction& instruction = kernel_[id];
    const std::string label = label_at(labels_.instructions, id);
    const bool is_atom = instruction.operands.empty() || is_among(instruction.code, Code::Delay, Code::Member);
    const bool is_result = uses_[id] == 1 && id + 1 < kernel_.size() && kernel_[id + 1].code == Code::Store;
    if (is_atom || is_result || (uses_[id] == 1 && label.empty() && form.text.size() <= longest_unnamed)) {
      forms_[id] = std::move(form);
      return;
    }
    forms_[id] = {label.empty() ? names_.fresh("t") : label};
    const std::string line = fmt::format("{} = {}", forms_[id].text, form.text);
    if (std::ranges::find(lines_, line) == lines_.end()) lines_.push_back(line);  // a stencil has it at several places
  }

  const Kernel& kernel_;
  const Labels& labels_;
  Names names_;
  std::vector<int> uses_;
  std::vector<Expression> forms_;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> formula_of(const Kernel& kernel, const Labels& labels) {
  return FormulaWriter(kernel, labels).write();
}

}  // namespace fusemat::jit
