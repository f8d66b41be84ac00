#include "program.hpp"

#include <fmt/ranges.h>

#include <map>

#include "cells.hpp"
#include "dice.hpp"

namespace differential {
namespace {

/// Moves each slice to another place that it fits, but for a stencil's small shifts, which are part of its plan.
void move_slices(Picks& picks, const Dims& whole, const Dims& part, Dice dice) {
  for (int axis = 0; axis < picks.size(); ++axis) {
    Pick& pick = picks[axis];
    const std::int64_t reach = pick.axis < 0 ? 0 : (part[pick.axis] - 1) * std::abs(pick.step);
    const std::int64_t room = whole[axis] - 1 - reach;
    if (room <= 16 && room <= reach && std::abs(pick.step) == 1) continue;
    pick.start = dice.between(0, room) + (pick.step < 0 ? reach : 0);
  }
}

std::string picks_text(const Picks& picks) {
  std::vector<std::string> texts;
  for (const Pick& pick : picks) {
    texts.push_back(pick.axis < 0 ? fmt::to_string(pick.start)
                                  : fmt::format("{}{:+}*i{}", pick.start, pick.step, pick.axis));
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

const char* name_of(Fold fold) {
  static const std::map<Fold, const char*> names{{Fold::Sum, "sum"},
                                                 {Fold::Product, "product"},
                                                 {Fold::Min, "min"},
                                                 {Fold::Max, "max"},
                                                 {Fold::ArgMin, "argmin"},
                                                 {Fold::ArgMax, "argmax"},
                                                 {Fold::Replace, "replace"},
                                                 {Fold::Sort, "sort"},
                                                 {Fold::SortDown, "sort down"},
                                                 {Fold::ArgSort, "argsort"},
                                                 {Fold::ArgSortDown, "argsort down"},
                                                 {Fold::Median, "median"}};
  return names.at(fold);
}

std::string query_text(const Statement& statement) {
  constexpr std::array queries{"top_k",          "median", "nanmedian", "quantiles", "unique", "unique_counts",
                               "unique_inverse", "isin",   "nonzero",   "compress",  "mask"};
  std::string text = queries[static_cast<std::size_t>(statement.query)];
  if (statement.query == Query::TopK) text += fmt::format(" of {}", name_of(statement.fold));
  if (statement.query == Query::Quantiles) text += fmt::format(" {}", shares_of(statement));
  return text +
         (statement.axes != 0 ? fmt::format(", axes {:#b}", statement.axes) : fmt::format(", axis {}", statement.axis));
}

std::string loop_text(const Loop& loop) {
  return fmt::format("state {}, {} turns, axis {}{}{}, {} inputs, body {{\n{}  }}", loop.result, loop.turns,
                     loop.axis.value_or(-1), loop.backwards ? ", backwards" : "", loop.stops ? ", stops" : "",
                     loop.inputs, to_string(*loop.body));
}

std::string form_text(const Statement& statement) {
  if (const auto* form = std::get_if<Contraction>(&statement.form)) {
    return fmt::format("{} {},{}->{}", form->by_axes ? "tensordot" : "einsum", form->a, form->b, form->result);
  }
  if (const auto* form = std::get_if<Filter>(&statement.form)) {
    constexpr std::array modes{"full", "same", "valid"};
    return fmt::format("{}, {}{}", form->correlates ? "correlate" : "convolve",
                       modes[static_cast<std::size_t>(form->mode)],
                       form->axis ? fmt::format(", axis {}", *form->axis) : "");
  }
  if (const auto* form = std::get_if<Layer>(&statement.form)) {
    return fmt::format("conv_layer, stride {}, padding {}, dilation {}, groups {}", form->stride, form->padding,
                       form->dilation, form->groups);
  }
  if (const auto* form = std::get_if<Attention>(&statement.form)) {
    return fmt::format("attention{}{}, slope {}", form->causal ? ", causal" : "",
                       form->scale ? fmt::format(", scale {}", *form->scale) : "", form->slope);
  }
  return std::holds_alternative<LogSumExp>(statement.form) ? fmt::format("logsumexp, axis {}", statement.axis)
                                                           : "matmul";
}

std::string details(const Statement& statement) {
  constexpr std::array fills{"small", "spread", "special", "indices"};
  const char* fold = name_of(statement.fold);
  switch (statement.action) {
    case Action::Memory:
    case Action::Input:
      return fmt::format("{}, offset {}", fills[static_cast<std::size_t>(statement.fill)], statement.offset);
    case Action::Constant: return to_string(constant_of(statement), statement.type);
    case Action::Draw:
    case Action::Map: return std::string(row(statement.op).name);
    case Action::Extend:
      return fmt::format("{} from {}, axis {}", row(statement.op).name, statement.extent, statement.axis);
    case Action::Slide:
    case Action::Gather: return fmt::format("axis {}", statement.axis);
    case Action::Scatter:
    case Action::Order:
    case Action::Scan: return fmt::format("{}, axis {}", fold, statement.axis);
    case Action::Reduce: return fold;
    case Action::Loop: return loop_text(std::get<Loop>(statement.form));
    case Action::Composed: return form_text(statement);
    case Action::Query: return query_text(statement);
    default: return statement.picks.empty() ? "" : picks_text(statement.picks);
  }
}

}  // namespace

Layout layout_of(const Dims& whole, const Dims& part, const Picks& picks) {
  const Dims strides = row_major_strides(whole);
  Layout layout{0, Dims::filled(part.size(), 0)};
  for (int axis = 0; axis < picks.size(); ++axis) {
    layout.first += picks[axis].start * strides[axis];
    if (picks[axis].axis >= 0) layout.strides[picks[axis].axis] += picks[axis].step * strides[axis];
  }
  return layout;
}

std::vector<double> edges_of(const Statement& statement) {
  std::vector<double> edges;
  for (std::int64_t k = 0; k <= statement.shape[0]; ++k) {
    const std::int64_t quarters = statement.action == Action::Histogram ? 3 * k : k * k / 16;
    edges.push_back(statement.action == Action::Bincount ? static_cast<double>(k)
                                                         : static_cast<double>(quarters) / 4 - 3);
  }
  return edges;
}

std::vector<double> shares_of(const Statement& statement) {
  Dice dice(statement.seed);
  std::vector<double> shares(statement.shape[0]);
  for (double& share : shares) share = dice.one_of({0., 1., 0.5, 0.25, 0.875, dice.fraction(), dice.fraction()});
  return shares;
}

std::vector<Id> last_uses(const Program& program) {
  std::vector<Id> last(program.size());
  for (Id id = 0; id < program.size(); ++id) {
    last[id] = id;
    for (const Id operand : program[id].operands) last[operand] = id;
  }
  return last;
}

Program with_other_values(Program program, int round) {
  if (round == 0) return program;
  for (Statement& statement : program.statements) {
    if (auto* loop = std::get_if<Loop>(&statement.form))
      loop->body = std::make_shared<const Program>(with_other_values(*loop->body, round));
    if (statement.seed == 0) continue;
    statement.seed = Dice(statement.seed, round).next();
    if (statement.picks.empty()) continue;
    const bool writes = statement.operands.size() == 2;
    move_slices(statement.picks, program[statement.operands[0]].shape,
                writes ? program[statement.operands[1]].shape : statement.shape, Dice(statement.seed));
  }
  return program;
}

std::string to_string(const Program& program) {
  constexpr std::array actions{"input",     "constant",       "iota",     "draw",  "map",      "view",
                               "reshape",   "slide",          "extend",   "write", "build",    "gather",
                               "scatter",   "reduce",         "scan",     "order", "matmul",   "loop",
                               "histogram", "edge_histogram", "bincount", "query", "composed", "copy",
                               "memory",    "span",           "store",    "eval",  "read",     "keep"};
  constexpr std::array holds{"auto", "array", "assigned"};
  std::string text = program.wide_indices ? "  with 64-bit indices\n" : "";
  for (Id id = 0; id < program.size(); ++id) {
    const Statement& statement = program[id];
    std::vector<std::string> arguments;
    for (const Id operand : statement.operands) arguments.push_back(fmt::format("v{}", operand));
    if (std::string more = details(statement); !more.empty()) arguments.push_back(std::move(more));
    if (!statement.mode.fused) arguments.emplace_back("unfused");
    if (statement.mode.inner) arguments.emplace_back("inner");

    const std::string target = fmt::format("{} v{}: {} {{{}}} = ", holds[static_cast<std::size_t>(statement.hold)], id,
                                           row(statement.type).name, fmt::join(statement.shape, ", "));
    text += fmt::format("  {}{}({})\n", statement.makes_value() ? target : "",
                        actions[static_cast<std::size_t>(statement.action)], fmt::join(arguments, ", "));
  }
  return text;
}

}  // namespace differential
