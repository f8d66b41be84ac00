#include "jit/emit/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "jit/emit/text.hpp"

namespace fusemat::jit {
namespace {

const char* stem_of(Parameter::Role role) {
  switch (role) {
    case Parameter::Role::Input: return "in";
    case Parameter::Role::Output: return "out";
    case Parameter::Role::Partials: return "partials";
    case Parameter::Role::Board: return "board";
    case Parameter::Role::Counters: return "counters";
    case Parameter::Role::Flag: return "bad_index";
    case Parameter::Role::Scalar: return "s";
    case Parameter::Role::Number: break;
  }
  return "n";
}

}  // namespace

std::string label_at(const std::vector<std::string>& labels, int index) {
  return index < std::ssize(labels) && !labels[index].empty() ? identifier_from(labels[index]) : std::string();
}

Names::Names(const Kernel& kernel, const Labels& labels) : kernel_(kernel), labels_(labels), values_(kernel.size()) {
  for (int index = 0; index < std::ssize(kernel.parameters); ++index) {
    const std::string stem = stem_of(kernel.parameters[index].role);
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
    case Code::Member: return "entry";
    case Code::Members: return "matrix";
    case Code::Reduce:
    case Code::Total: return std::string(name_of(instruction.fold));
    case Code::Scan: return "running";
    case Code::Order: return "ordered";
    case Code::Tile: return "tile";
    case Code::Attend: return "attention";
    case Code::Carry: return "state";
    case Code::State: return "after";
    case Code::Keep: return "latest";
    case Code::Delay: return "earlier";
    case Code::Shift: return "beside";
    case Code::InRange: return "inside";
    case Code::InShare: return "needed";
    default: return yields_index(instruction.code) ? "at" : "t";
  }
}

const std::string& Names::value(Id id) {
  if (values_[id].empty()) values_[id] = fresh(stem(id));
  return values_[id];
}

Expression Names::number(const Num& number) const {
  return number.parameter < 0 ? literal(number.literal) : variable_named(parameters_[number.parameter]);
}

std::string_view name_of(Fold fold) {
  switch (fold) {
    case Fold::Sum:
    case Fold::CompensatedSum: return "sum";
    case Fold::Greatest: return "greatest";
    case Fold::Product:
    case Fold::ScaledProduct: return "prod";
    case Fold::Min: return "min";
    case Fold::Max: return "max";
    case Fold::ArgMin: return "argmin";
    case Fold::ArgMax: return "argmax";
    case Fold::Sort: return "sort";
    case Fold::SortDown: return "sort_descending";
    case Fold::ArgSort: return "argsort";
    case Fold::ArgSortDown: return "argsort_descending";
    case Fold::Median: return "lower_median";
    case Fold::Select: return "select";
    case Fold::Softmax: return "softmax_weighted";
    case Fold::CausalSoftmax: return "causally_weighted";
    case Fold::Replace:
    case Fold::Last: break;
  }
  return "replace";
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
    if (instruction.folds() || instruction.code == Code::Order) step = {1000, std::string(name_of(instruction.fold))};
    if (instruction.code == Code::Scan) step = {1000, fmt::format("cum{}", name_of(instruction.fold))};
    if (instruction.code == Code::Checked && instruction.op != Op::Check) step = {500, "indexed"};
    if (instruction.code == Code::Tile) step = {1000, "tiled"};
    if (instruction.code == Code::Attend) step = {1000, "attention"};
    if (instruction.code == Code::Recur) step = {1000, "loop"};
    if (is_among(instruction.code, Code::Delay, Code::Shift)) step = {1000, "sweep"};
    if (instruction.function != nullptr) step = {500, identifier_from(instruction.function->name)};
    const bool is_plumbing = is_among(instruction.op, Op::Data, Op::Cast, Op::LogicalAnd) && !instruction.folds() &&
                             !is_among(instruction.code, Code::Scan, Code::Order, Code::Checked, Code::Delay,
                                       Code::Shift, Code::Tile, Code::Attend, Code::Recur);
    if (!is_plumbing && std::ranges::find(steps, step) == steps.end()) steps.push_back(step);
  }
  while (steps.size() > 4)
    steps.erase(std::ranges::min_element(steps, {}, [](const auto& step) { return step.first; }));
  std::string name = "fm";
  for (const auto& step : steps) name += '_' + step.second;
  return steps.empty() ? "fm_copy" : name;
}

}  // namespace fusemat::jit
