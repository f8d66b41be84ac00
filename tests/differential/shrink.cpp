#include "shrink.hpp"

namespace differential {
namespace {

/// Leaves out the values that nothing uses, and statements with no operands left.
Program pruned(const Program& program) {
  std::vector<bool> needed(program.size());
  for (Id id = program.size() - 1; id >= 0; --id) {
    if (!program[id].makes_value()) needed[id] = !program[id].operands.empty();
    if (!needed[id]) continue;
    for (const Id operand : program[id].operands) needed[operand] = true;
  }
  Program result{{}, program.wide_indices};
  std::vector<Id> renamed(program.size());
  for (Id id = 0; id < program.size(); ++id) {
    if (!needed[id]) continue;
    Statement statement = program[id];
    for (Id& operand : statement.operands) operand = renamed[operand];
    const bool is_alias = statement.action == Action::Copy && statement.hold == Hold::Formula;
    renamed[id] = is_alias ? statement.operands[0] : result.size();
    if (!is_alias) result.statements.push_back(std::move(statement));
  }
  return result;
}

/// The statements that could stand for statement `id`, and are simpler.
std::vector<Statement> replacements(const Program& program, Id id) {
  const Statement& old = program[id];
  std::vector<Statement> simpler;
  if (!old.makes_value()) {
    simpler.push_back({.action = Action::Keep});
    for (std::size_t k = 0; k < old.operands.size() && old.operands.size() > 1 && old.action != Action::Store; ++k) {
      std::erase(simpler.emplace_back(old).operands, old.operands[k]);
    }
    return simpler;
  }
  if (old.operands.empty()) return simpler;
  simpler.push_back({.type = old.type, .shape = old.shape, .seed = id + 1U, .hold = Hold::Array});
  for (const Id operand : old.operands) {
    const bool fits = program[operand].type == old.type && program[operand].shape == old.shape;
    if (fits && old.action != Action::Copy && old.action != Action::Span) {
      simpler.push_back(
          {.action = Action::Copy, .type = old.type, .shape = old.shape, .operands = {operand}, .hold = old.hold});
    }
  }
  return simpler;
}

/// The program up to value `id`, which it then reads.
Program ending_at(Program program, Id id) {
  program.statements.resize(id + 1);
  program.statements.push_back({.action = Action::Read, .operands = {id}});
  return program;
}

}  // namespace

Program shrink(Program program, const std::function<bool(const Program&)>& fails) {
  const auto adopt = [&](const Program& changed) {
    Program candidate = pruned(changed);
    if (!fails(candidate)) return false;
    program = std::move(candidate);
    return true;
  };
  if (program.wide_indices) adopt({program.statements, false});

  for (Id before = program.size() + 1; program.size() < before;) {
    before = program.size();
    for (Id stride = program.size() / 2; stride > 0; stride /= 2) {
      const Id id = program.size() - 2 - stride;
      if (id > 0 && program[id].makes_value() && program[id].action != Action::Memory) adopt(ending_at(program, id));
    }
    for (Id id = program.size() - 1; id >= 0; id = std::min(id, program.size()) - 1) {
      for (const Statement& replacement : replacements(program, id)) {
        Program changed = program;
        changed.statements[id] = replacement;
        if (adopt(changed)) break;
      }
    }
  }
  return program;
}

}  // namespace differential
