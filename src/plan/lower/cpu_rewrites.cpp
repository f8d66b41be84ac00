#include "plan/lower/cpu_rewrites.hpp"

#include <algorithm>

#include "plan/tuning.hpp"

namespace fusemat::plan {
namespace {

/// What a phase along the inner axis runs for `roots`, if it is given `known`.
std::vector<bool> phase_for(const jit::Kernel& kernel, const std::vector<Id>& roots, Id known = no_id) {
  const jit::Varies along_inner = jit::axis_bits(kernel.inner_axis());
  std::vector<bool> runs(kernel.size());
  for (const Id root : roots) runs[root] = true;
  for (Id id = kernel.size() - 1; id >= 0; --id) {
    if (!runs[id]) continue;
    kernel[id].for_each_input(
        [&](Id input) { runs[input] = input != known && (kernel[input].varies & along_inner) != 0; });
  }
  return runs;
}

/// The phases that end a kernel: one for its last reductions, and then one for its stores.
class LastPhases {
 public:
  explicit LastPhases(const jit::Kernel& kernel) : kernel_(kernel), phases_(kernel.phases()) {
    const int last = std::ranges::max(phases_);
    for (Id id = 0; id < kernel.size(); ++id) {
      const Instruction& instruction = kernel[id];
      const bool folds = instruction.code == Code::Reduce && instruction.axis == kernel.inner_axis();
      if (folds && phases_[id] == last) folds_.push_back(id);
      if (instruction.code == Code::Store && (instruction.varies & jit::axis_bits(kernel.inner_axis())) != 0) {
        stores_.push_back(id);
      }
    }
  }

  /// The one store of the last phase, if there is such a phase.
  [[nodiscard]] Id store() const {
    const bool is_apart = stores_.size() == 1 && !folds_.empty() && phases_[stores_[0]] == phases_[folds_[0]];
    return is_apart ? stores_[0] : no_id;
  }

  /// A costly value of both phases from which alone the second can go on, and so reads no input that the output might
  /// have taken over.
  [[nodiscard]] Id shared_value() const {
    const Instruction& output = kernel_[store()];
    const std::vector<bool> folding = phase_for(kernel_, folds_);
    const std::vector<bool> storing = phase_for(kernel_, stores_);
    for (Id value = kernel_.size() - 1; value >= 0; --value) {
      const Instruction& candidate = kernel_[value];
      if (!folding[value] || !storing[value] || candidate.code != Code::Apply) continue;
      if (candidate.type != output.type || candidate.varies != output.varies) continue;
      const std::vector<bool> rest = phase_for(kernel_, stores_, value);
      int saved = 0;
      for (Id id = 0; id < kernel_.size(); ++id) {
        if (storing[id] && !rest[id]) saved += cost_of(kernel_[id]);
        const bool reads_a_row = kernel_[id].code == Code::Load && kernel_[id].index == output.index;
        if (rest[id] && (reads_a_row || folding[id]) && handles_elements(kernel_[id].code)) return no_id;
      }
      return saved >= tuning::worth_parking ? value : no_id;
    }
    return no_id;
  }

 private:
  const jit::Kernel& kernel_;
  std::vector<int> phases_;
  std::vector<Id> folds_, stores_;
};

}  // namespace

Builder walk_in_rows(const Builder& builder) {
  const jit::Kernel& kernel = builder.kernel;
  const int inner = kernel.inner_axis();
  const Index along = index_of(builder.find(Code::Coord, inner));
  std::int64_t length = builder.extent(inner);
  for (const Instruction& instruction : kernel.instructions) {
    if (is_among(instruction.code, Code::Scan, Code::Order)) return builder;
    const std::int64_t divisor = instruction.bound.literal;
    const bool splits = instruction.code == Code::Div && instruction.index == along && divisor >= tuning::vector_lanes;
    if (splits && length % divisor == 0) length = divisor;
  }
  if (length == builder.extent(inner)) return builder;
  std::vector<Axis> axes = kernel.axes;
  axes[inner].row_length = {length};
  return rebuild(builder, axes);
}

Builder park_costly_value(const Builder& builder) {
  const jit::Kernel& kernel = builder.kernel;
  const LastPhases phases(kernel);
  const Id store = phases.store();
  if (store == no_id || builder.extent(kernel.inner_axis()) < tuning::vector_lanes) return builder;
  // Other people's memory may be an input too.
  if (kernel[store].guard != no_id || builder.bindings[kernel[store].parameter].padded_size == 0) return builder;
  const Id value = phases.shared_value();
  if (value == no_id) return builder;

  Builder parked = builder;
  Instruction access = kernel[store];
  access.operands = {value};
  access.parks = true;
  parked.add(access);
  std::map<Id, Id> replaced{
      {value,
       parked.add({.code = Code::Load, .type = access.type, .index = access.index, .parameter = access.parameter})}};
  const auto redirect = [&](Id& input) { input = replaced.contains(input) ? replaced[input] : input; };
  const std::vector<bool> rest = phase_for(kernel, {store}, value);
  for (Id id = value; id < kernel.size(); ++id) {
    if (!rest[id]) continue;
    Instruction instruction = kernel[id];
    for (Id& operand : instruction.operands) redirect(operand);
    for (Index::Term& term : instruction.index.terms) redirect(term.value);
    redirect(instruction.guard);
    replaced[id] = parked.add(std::move(instruction), builder.facts[id]);
  }
  parked.kernel.instructions[store] = {};  // dead, as nothing uses it
  return rebuild(parked, kernel.axes);
}

}  // namespace fusemat::plan
