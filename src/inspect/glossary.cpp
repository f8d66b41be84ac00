#include "inspect/glossary.hpp"

#include <fmt/format.h>

#include "inspect/formulas.hpp"
#include "jit/emit/text.hpp"

namespace fusemat::plan {
namespace {

/// An identifier that keeps its capital, since `A` and `a` are often both in use, and no compiler reads this.
std::string label_from(std::string_view text) {
  std::string label = jit::identifier_from(text);
  if (!text.empty() && text.front() >= 'A' && text.front() <= 'Z') label.front() = text.front();
  return label;
}

}  // namespace

Glossary::Glossary(std::span<const NamedPlan> plans) : plans_(plans) {
  recognise_inputs();
  for (int evaluation = 0; evaluation < std::ssize(plans); ++evaluation) {
    for (const auto& [id, text] : plans[evaluation].names) {
      all_labels_.insert(labels_.emplace(identity_of(evaluation, id), label_from(text)).first->second);
    }
    for (const Value& value : plans[evaluation].plan.graph.values) {
      if (value.use.routine != nullptr) taken_.emplace(value.use.routine->name);
    }
  }
}

/// An input is whatever last lay in its memory. An address alone would not do, as pools hand it out again.
void Glossary::recognise_inputs() {
  using Layout = std::tuple<const std::byte*, DType, std::string, std::string>;
  std::map<std::weak_ptr<std::byte>, std::map<Layout, Identity>, std::owner_less<>> contents;
  for (int evaluation = 0; evaluation < std::ssize(plans_); ++evaluation) {
    const Graph& graph = plans_[evaluation].plan.graph;
    for (const bool inputs : {true, false}) {
      for (const auto& [position, owner, address] : plans_[evaluation].evaluation.arrays) {
        const Identity own{evaluation, graph.of_node[position]};
        const Value& value = graph[own.second];
        if ((value.op == Op::Data) != inputs) continue;
        const Value& memory = value.through ? graph.operand(value, 0) : value;
        const Layout layout{address, memory.type, to_string(memory.shape), to_string(memory.strides)};
        Identity& content = contents[owner].try_emplace(layout, own).first->second;
        if (inputs) {
          earlier_[own] = content;
        } else {
          content = own;
        }
      }
    }
  }
}

Glossary::Identity Glossary::identity_of(int evaluation, ValueId id) const {
  const auto found = earlier_.find({evaluation, id});
  return found == earlier_.end() ? Identity{evaluation, id} : found->second;
}

std::string_view Glossary::stem_of(Identity value) const {
  const Plan& plan = plans_[value.first].plan;
  const ValueId id = value.second;
  if (id >= plan.graph.size() || plan.slot_of[id] < 0) return "t";
  if (plan.graph[id].op == Op::Data) return "in";
  return plan.graph[id].output ? "out" : "temp";
}

const std::string& Glossary::name(Identity value) {
  std::string& name = values_[value];
  if (name.empty()) name = is_named_by_user(value) ? unique(labels_.at(value)) : numbered(stem_of(value));
  return name;
}

const std::string& Glossary::name(const detail::UserFunction& function) {
  std::string& name = functions_[&function];
  if (name.empty()) name = unique(label_from(function.name));
  return name;
}

const std::string& Glossary::symbol(std::string_view stem, const std::string& description) {
  std::string& name = symbols_[{std::string(stem), description}];
  if (name.empty()) name = numbered(stem);
  return name;
}

bool Glossary::take(const std::string& name) { return !is_reserved(name) && taken_.insert(name).second; }

/// It passes over the users' names, so that those can stay as they are.
std::string Glossary::numbered(std::string_view stem) {
  for (int& count = counts_[std::string(stem)];;) {
    std::string name = fmt::format("{}{}", stem, count++);
    if (!all_labels_.contains(name) && take(name)) return name;
  }
}

/// `x`, then `x_1`, `x_2` and so on.
std::string Glossary::unique(const std::string& label) {
  if (take(label)) return label;
  counts_.try_emplace(label + '_', 1);
  return numbered(label + '_');
}

}  // namespace fusemat::plan
