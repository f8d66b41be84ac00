#include "jit/emit/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>

#include "jit/emit/text.hpp"

namespace fusemat::jit {

std::string label_at(const std::vector<std::string>& labels, int index) {
  return index < std::ssize(labels) && !labels[index].empty() ? identifier_from(labels[index]) : std::string();
}

Names::Names(const Kernel& kernel, const Labels& labels) : kernel_(kernel), labels_(labels), values_(kernel.size()) {
  constexpr std::array stems{"in", "out", "partials", "counters", "bad_index", "s", "n"};
  for (int index = 0; index < std::ssize(kernel.parameters); ++index) {
    const std::string stem = stems.at(static_cast<std::size_t>(kernel.parameters[index].role));
    const std::string label = label_at(labels.parameters, index);
    const std::string plain = fmt::format("{}_{}", label, stem);
    const bool is_free = !label.empty() && std::ranges::find(parameters_, plain) == parameters_.end();
    parameters_.push_back(is_free ? plain : fresh(label.empty() ? stem : plain));
  }
}

std::string Names::fresh(const std::string& stem) { return fmt::format("{}{}", stem, counts_[stem]++); }

std::string Names::stem(Id id) const {
  const Instruction& instruction = kernel_[id];
  if (const std::string label = label_at(labels_.instructions, id); !label.empty()) return label + '_';
  switch (instruction.code) {
    case Code::Load: return "x";
    case Code::Reduce: return std::string(name_of(instruction.fold));
    case Code::Scan: return "running";
    case Code::Delay: return "earlier";
    case Code::Shift: return "beside";
    case Code::InRange: return "inside";
    default: return instruction.code < Code::InRange ? "at" : "t";
  }
}

const std::string& Names::value(Id id) {
  if (values_[id].empty()) values_[id] = fresh(stem(id));
  return values_[id];
}

std::string Names::number(const Num& number) const {
  return number.parameter < 0 ? fmt::to_string(number.literal) : parameters_[number.parameter];
}

std::string_view name_of(Fold fold) {
  constexpr std::array names{"sum", "prod", "min", "max", "argmin", "argmax", "prod", "sum", "replace"};
  return names.at(static_cast<std::size_t>(fold));
}

std::string name_of(const detail::UserFunction& function) {
  std::size_t hash = boost::hash_value(function.body);
  boost::hash_combine(hash, function.name);
  boost::hash_combine(hash, function.parameters);
  boost::hash_combine(hash, function.parameter_types);
  boost::hash_combine(hash, function.result);
  return fmt::format("{}_f{:08x}", identifier_from(function.name), static_cast<std::uint32_t>(hash ^ (hash >> 32)));
}

std::string name_of(const Kernel& kernel) {
  std::vector<std::pair<int, std::string>> steps;  // with their importance
  for (const Instruction& instruction : kernel.instructions) {
    std::pair<int, std::string> step{row(instruction.op).cost, row(instruction.op).name};
    if (instruction.code == Code::Reduce) step = {1000, std::string(name_of(instruction.fold))};
    if (instruction.code == Code::Scan) step = {1000, fmt::format("cum{}", name_of(instruction.fold))};
    if (instruction.code == Code::Checked) step = {500, "indexed"};
    if (instruction.code == Code::Delay) step = {1000, "sweep"};
    if (instruction.function != nullptr) step = {500, identifier_from(instruction.function->name)};
    const bool is_plumbing = step.second == "data" || instruction.op == Op::Cast || instruction.op == Op::LogicalAnd;
    if (!is_plumbing && std::ranges::find(steps, step) == steps.end()) steps.push_back(step);
  }
  while (steps.size() > 4)
    steps.erase(std::ranges::min_element(steps, {}, [](const auto& step) { return step.first; }));
  std::string name = "fm";
  for (const auto& step : steps) name += '_' + step.second;
  return steps.empty() ? "fm_copy" : name;
}

}  // namespace fusemat::jit
