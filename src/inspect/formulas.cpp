#include "inspect/formulas.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "jit/emit/names.hpp"

namespace fusemat::plan {
namespace {

using jit::Expression;
using jit::function_call;
using jit::spliced;

constexpr std::size_t longest_unnamed = 72;

std::string_view operator_for(Op op) {
  switch (op) {
    case Op::Remainder: return "%";
    case Op::LogicalAnd: return "&&";
    case Op::LogicalOr: return "||";
    case Op::LogicalNot: return "!";
    case Op::BitAnd: return "&";
    case Op::BitOr: return "|";
    case Op::BitXor: return "^";
    case Op::BitNot: return "~";
    case Op::ShiftLeft: return "<<";
    case Op::ShiftRight: return ">>";
    default: return row(op).infix;
  }
}

std::string function_for(const Value& value) {
  const Fold fold = value.along.fold;
  const std::string_view scaled = fold == Fold::ScaledProduct ? "scaled_" : "";
  switch (value.op) {
    case Op::Attend:
    case Op::Order:
    case Op::Reduce: return fmt::format("{}{}", scaled, jit::name_of(fold));
    case Op::Scan: return value.packs() ? "compress" : fmt::format("{}cum{}", scaled, jit::name_of(fold));
    case Op::Scatter:
      if (is_among(fold, Fold::Last, Fold::Replace)) return "put";
      return fmt::format("scatter_{}", is_among(fold, Fold::Sum, Fold::CompensatedSum) ? "add" : jit::name_of(fold));
    case Op::Routine: return std::string(value.use.routine->name);
    default: break;
  }
  if (value.op != Op::Cast && !is_draw(value.op)) return std::string(row(value.op).name);
  return fmt::format("{}<{}>", row(value.op).name, row(value.type).name);
}

std::string_view pad_mode_for(Op extension) {
  if (extension == Op::Clamp) return "edge";
  return extension == Op::Mirror ? "reflect" : row(extension).name;
}

bool changes_an_array(const Value& value) { return is_among(value.op, Op::Paste, Op::Scatter); }

class FormulaWriter {
 public:
  FormulaWriter(const Plan& plan, const Graph& graph, int task, Vocabulary& vocabulary)
      : graph_(graph),
        task_(plan.tasks[task]),
        has_copy_(task > 0 && plan.tasks[task - 1].copies),
        vocabulary_(vocabulary),
        loaded_(task_.reads.begin(), task_.reads.end()),
        results_(task_.results(plan.graph)) {
    if (const Value& first = plan.graph[task_.writes.front()]; first.in_place) loaded_.insert(first.operands[0]);
    std::erase_if(loaded_, [&](ValueId id) { return graph[id].unset; });
    for (const ValueId id : results_) count_uses(id);
  }

  std::vector<std::string> write() && {
    if (task_.copies) {
      const std::string original = vocabulary_.name(task_.reads.front());
      return {fmt::format("{} = {}", vocabulary_.name(task_.writes.front()), original)};
    }
    for (const ValueId id : results_) form(id);
    return std::move(lines_);
  }

 private:
  [[nodiscard]] bool is_given(ValueId id) const { return graph_[id].op == Op::Data || loaded_.contains(id); }
  [[nodiscard]] bool is_stored(ValueId id) const { return std::ranges::count(results_, id) > 0; }
  [[nodiscard]] bool is_anonymous(ValueId id) const {
    return !is_given(id) && !is_stored(id) && !vocabulary_.is_named(id);
  }
  /// A view is written out at each use, where its offsets mean most.
  [[nodiscard]] bool is_plain_view(ValueId id) const { return detail::is_view(graph_[id].op) && is_anonymous(id); }

  void count_uses(ValueId id) {
    if (is_given(id) || (uses_[id]++ > 0 && !is_plain_view(id))) return;
    const Value& value = graph_[id];
    if (value.op == Op::Argument && value.along.axes == 0) return;
    if (value.op == Op::State) return count_uses_in_loop(value.operands[0]);
    if (value.op == Op::Loop) return count_uses_in_loop(id);
    for (const ValueId operand : value.operands) count_uses(operand);
  }

  void count_uses_in_loop(ValueId id) {
    if (!states_.try_emplace(id).second) return;
    const Loop& loop = *graph_[id].loop;
    for (int k = 0; k < std::ssize(loop.next); ++k) {
      if (loop.next[k] == no_value) continue;
      count_uses(graph_[id].operands[k]);
      count_uses(loop.next[k]);
    }
    if (loop.condition != no_value) count_uses(loop.condition);
  }

  [[nodiscard]] bool needs_a_line(ValueId id) const {
    const Value& value = graph_[id];
    if (!is_anonymous(id) || is_draw(value.op)) return true;  // two draws would look alike
    if (value.op == Op::Routine && value.use.routine->results > 1) return true;
    if (is_loop_state(value.op) || value.op == Op::Argument) return false;
    return uses_.at(id) > 1 && !value.operands.empty() && !is_plain_view(id);
  }

  /// How to refer to `id`, after any lines that define it.
  Expression form(ValueId id) {
    if (const auto known = forms_.find(id); known != forms_.end()) return known->second;
    const Value& value = graph_[id];
    if (value.op == Op::Result && !is_given(id)) form(value.operands[0]);
    if (is_given(id) || value.op == Op::Result) return {vocabulary_.name(id)};
    if (changes_an_array(value)) return forms_[id] = build(id, id);
    const Expression definition = definition_of(id);
    if (!needs_a_line(id) && definition.text.size() <= longest_unnamed) return forms_[id] = definition;
    lines_.push_back(fmt::format("{} = {}", fmt::join(names_for(id), ", "), definition.text));
    return forms_[id] = {vocabulary_.name(id)};
  }

  /// Its own, or for a routine that of each result, with `_` for one that is left out.
  std::vector<std::string> names_for(ValueId id) {
    if (graph_[id].op != Op::Routine) return {vocabulary_.name(id)};
    std::vector<std::string> names(graph_[id].use.routine->results, "_");
    names.front() = vocabulary_.name(id);
    for (const auto& [result, count] : uses_) {
      if (graph_[result].op == Op::Result && graph_[result].operands[0] == id)
        names[graph_[result].result] = vocabulary_.name(result);
    }
    return names;
  }

  /// What `id` is once anything that broadcasting would do anyway is left out.
  [[nodiscard]] ValueId unbroadcast(ValueId id) const {
    while (is_plain_view(id) && only_broadcasts(graph_[id], graph_.operand(graph_[id], 0).shape)) {
      id = graph_[id].operands[0];
    }
    return id;
  }

  [[nodiscard]] ValueId unreshaped(ValueId id) const {
    while (is_plain_view(id) && graph_[id].op == Op::Reshape) id = graph_[id].operands[0];
    return id;
  }

  /// `id`, in a place that broadcasts it.
  Expression broadcast_form(ValueId id) {
    id = unbroadcast(id);
    return graph_[id].op == Op::Const && is_anonymous(id) ? vocabulary_.scalar(id) : form(id);
  }

  Expression viewed(const Expression& array, ValueId id, const Dims& whole, const Dims& part) {
    return spell_view(
        array, whole, graph_[id].slices, part, [&](int axis) { return vocabulary_.start(id, axis); },
        [&](int axis) { return vocabulary_.length(id, axis); });
  }

  Expression definition_of(ValueId id) {
    const Value& value = graph_[id];
    const Expression shape{to_string(value.shape)};
    switch (value.op) {
      case Op::Const:
        if (value.unset) return spliced("empty({})", shape);
        return value.shape.empty() ? vocabulary_.scalar(id) : spliced("full({}, {})", shape, vocabulary_.scalar(id));
      case Op::Iota: return spliced("arange({})", value.size());
      case Op::View: return viewed(form(value.operands[0]), id, graph_.operand(value, 0).shape, value.shape);
      case Op::Reshape: {
        const ValueId source = unreshaped(value.operands[0]);
        return spell_reshape(form(source), graph_[source].shape, value.shape);
      }
      case Op::Slide:
        return spliced("sliding_window({}, {}, {})", form(value.operands[0]), value.shape[value.shape.size() - 1],
                       spell_axes(std::array{slid_axis(value, graph_.operand(value, 0).shape)}));
      case Op::Wrap:
      case Op::Clamp:
      case Op::Mirror:
      case Op::Symmetric: return extension(id);
      case Op::Gather: return indexed(value, form(value.operands[0]), {});
      case Op::Reduce:
      case Op::Order:
      case Op::Scan: return folded(value);
      case Op::Attend:
      case Op::Routine: return library_call(value);
      case Op::Loop: return states_of(id)[value.result];
      case Op::State: return states_of(value.operands[0])[value.result];
      case Op::Argument: return part_for_turn(value);
      default: return is_draw(value.op) ? function_call(function_for(value), {&shape, 1}) : elementwise(value);
    }
  }

  /// The names of the states of a loop, after the lines that run it.
  const std::vector<Expression>& states_of(ValueId id) {
    std::vector<Expression>& states = states_.at(id);
    if (!states.empty()) return states;
    const Loop& loop = *graph_[id].loop;
    std::vector<std::string> names;
    for (int k = 0; k < std::ssize(loop.next); ++k) {
      states.push_back({loop.next[k] == no_value ? "" : fmt::format("state{}", state_count_++)});
      if (loop.next[k] == no_value) continue;
      names.push_back(states.back().text);
      lines_.push_back(fmt::format("{} = {}", names.back(), broadcast_form(graph_[id].operands[k]).text));
    }
    for (ValueId own = 0; own < loop.body.size(); ++own) {
      const Value& argument = loop.body[own];
      if (argument.op != Op::Argument || argument.result < 0) continue;
      if (argument.result < std::ssize(states)) {
        forms_[loop.body.of_node[own]] = states[argument.result];
      } else if (const ValueId operand = graph_[id].operands[argument.result]; uses_.contains(operand)) {
        form(operand);  // before the loop
      }
    }

    const std::string walk =
        fmt::format(" along {}{}", spell_axes(std::array{loop.axis}).text, loop.backwards ? ", backwards" : "");
    lines_.push_back(fmt::format("for {} turns{}:", loop.turns, loop.axis < 0 ? "" : walk));
    const std::size_t first = lines_.size();
    if (loop.condition != no_value) lines_.push_back(fmt::format("stop unless {}", form(loop.condition).text));
    std::vector<std::string> next;
    for (const ValueId value : loop.next) {
      if (value != no_value) next.push_back(broadcast_form(value).text);
    }
    lines_.push_back(fmt::format("{} = {}", fmt::join(names, ", "), fmt::join(next, ", ")));
    for (std::string& line : std::span(lines_).subspan(first)) line.insert(0, "  ");
    return states;
  }

  Expression part_for_turn(const Value& argument) {
    if (argument.operands.empty()) return {"turn"};
    std::string before;
    for (int axis = 0; axis < argument.axis(); ++axis) before += "all, ";
    return spliced("{}({}turn)", form(argument.operands[0]).at(Expression::Primary), before);
  }

  Expression extension(ValueId id) {
    const Value& value = graph_[id];
    const Dims& whole = graph_.operand(value, 0).shape;
    const int axis = extended_axis(value, whole);
    const Expression source = form(value.operands[0]);
    if (value.shape == whole) {
      const Quantity start = vocabulary_.start(id, axis);
      const std::string shift = start.symbol.empty() ? fmt::to_string(-start.value) : '-' + start.symbol;
      return spliced("roll({}, {}, {})", source, shift, spell_axes(std::array{axis}));
    }
    const std::int64_t before = -value.slices[axis].start;
    std::vector<std::string> widths(whole.size(), "{0, 0}");
    widths[axis] = fmt::format("{{{}, {}}}", before, value.shape[axis] - whole[axis] - before);
    return spliced("pad({}, {{{}}}, pad_mode::{})", source, fmt::format("{}", fmt::join(widths, ", ")),
                   pad_mode_for(value.op));
  }

  Expression elementwise(const Value& value) {
    const bool has_shape = std::ranges::any_of(value.operands, [&](ValueId operand) {
      return graph_[unbroadcast(operand)].shape == value.shape && graph_[unbroadcast(operand)].op != Op::Const;
    });
    std::vector<Expression> operands;
    operands.reserve(value.operands.size());
    for (const ValueId operand : value.operands)
      operands.push_back(has_shape ? broadcast_form(operand) : form(operand));
    if (value.op == Op::Call) return function_call(vocabulary_.name(*value.function), operands);
    const std::string_view symbol = operator_for(value.op);
    if (symbol.empty()) return function_call(function_for(value), operands);
    return operands.size() == 1 ? prefix(symbol.front(), operands[0]) : infix(operands[0], symbol, operands[1]);
  }

  Expression folded(const Value& value) {
    const int rank = graph_.operand(value, 0).shape.size();
    std::vector<int> axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (detail::contains(value.along.axes, axis)) axes.push_back(axis);
    }
    std::vector arguments{form(value.operands[0])};
    if (value.packs()) arguments.insert(arguments.begin(), form(value.operands.back()));
    if (value.along.fold == Fold::Select) arguments.push_back(broadcast_form(value.operands[1]));
    if (std::ssize(axes) < rank) arguments.push_back(spell_axes(axes));
    if (value.op == Op::Reduce && value.operands.size() > 1)
      arguments.push_back(spliced("starting_from({})", form(value.operands[1])));
    if (value.chunk != 0) {
      if (value.interleaved > 1) arguments.push_back(spliced("interleaved({})", value.interleaved));
      arguments.push_back(spliced("in_chunks_of({})", value.chunk));
      const std::string_view carry = value.links ? "linked_through" : "starting_from";
      if (value.op == Op::Scan) arguments.push_back(spliced("{}({})", carry, form(value.operands[1])));
    } else if (value.op == Op::Reduce && value.shape.size() == rank) {
      arguments.push_back({"keep_dims"});
    }
    return function_call(function_for(value), arguments);
  }

  Expression library_call(const Value& value) {
    std::vector<Expression> arguments;
    arguments.reserve(value.operands.size() + 1);
    for (const ValueId operand : value.operands) arguments.push_back(broadcast_form(operand));
    if (value.use.options != routines::Options{}) {
      arguments.push_back({fmt::format("options({})", fmt::join(value.use.options, ", "))});
    }
    return function_call(function_for(value), arguments);
  }

  /// A gather, or a scatter of `values`. Indices that lie in one line are those of `take` and `put`.
  Expression indexed(const Value& value, const Expression& array, std::optional<ValueId> values) {
    const ValueId indices = value.operands[1];
    const Dims& shape = graph_[indices].shape;
    const bool is_line = shape[value.axis()] == element_count(shape);
    const Dims& whole = graph_.operand(value, 0).shape;
    const bool is_merged = shape.size() > 1 && shape.size() < whole.size();  // with no axis it is flattened anyway
    std::vector arguments{is_merged ? spell_reshape(array, whole, indexed_shape(graph_, value)) : array};
    if (is_line) {
      const ValueId source = unreshaped(indices);
      arguments.push_back(spell_reshape(form(source), graph_[source].shape, {element_count(shape)}));
    } else {
      arguments.push_back(form(indices));
    }
    if (values) arguments.push_back(broadcast_form(*values));
    if (shape.size() > 1) arguments.push_back(spell_axes(std::array{value.axis()}));
    return function_call(function_for(value) + (is_line ? "" : "_along_axis"), arguments);
  }

  /// Writes the statements that leave the value `id` in an array named after `last`. A run of writes shares one.
  Expression build(ValueId id, ValueId last) {
    const Value& value = graph_[id];
    const ValueId base = value.operands[0];
    if (changes_an_array(graph_[base]) && is_anonymous(base) && uses_.at(base) == 1) {
      build(base, last);
    } else if (!value.in_place || !has_copy_) {
      const std::string original =
          value.in_place && !graph_[base].unset ? fmt::format("move({})", form(base).text) : form(base).text;
      lines_.push_back(fmt::format("{} = {}", vocabulary_.name(last), original));
    }
    Expression array{vocabulary_.name(last)};
    lines_.push_back(value.op == Op::Paste ? pasted(id, array) : scattered(value, array));
    return array;
  }

  std::string pasted(ValueId id, const Expression& array) {
    const Value& paste = graph_[id];
    const Expression patch = broadcast_form(paste.operands[1]);
    const Expression part = viewed(array, id, paste.shape, graph_.operand(paste, 1).shape);
    return fmt::format("{}{} = {}", part.text, part == array && !paste.shape.empty() ? "(all)" : "", patch.text);
  }

  std::string scattered(const Value& scatter, const Expression& array) {
    const std::string condition =
        scatter.operands.size() > 3 ? fmt::format("if ({}) ", form(scatter.operands[3]).text) : "";
    return condition + indexed(scatter, array, scatter.operands[2]).text;
  }

  const Graph& graph_;
  const Task& task_;
  bool has_copy_;  ///< the task before made the array that this one writes to
  Vocabulary& vocabulary_;
  std::set<ValueId> loaded_;
  std::vector<ValueId> results_;
  std::map<ValueId, int> uses_;
  std::map<ValueId, Expression> forms_;
  std::map<ValueId, std::vector<Expression>> states_;  ///< of each loop
  int state_count_ = 0;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> formulas_of(const Plan& plan, const Graph& graph, int task, Vocabulary& vocabulary) {
  return FormulaWriter(plan, graph, task, vocabulary).write();
}

bool is_reserved(std::string_view word) {
  static constexpr auto others = std::to_array<std::string_view>(
      {"all",    "arange",   "argmax",  "argmin",      "axes", "axis",     "broadcast_to", "cumprod",
       "cumsum", "diagonal", "empty",   "false",       "full", "inf",      "keep_dims",    "max",
       "min",    "move",     "nan",     "pad",         "roll", "new_axis", "none",         "prod",
       "put",    "range",    "reshape", "scatter_add", "sum",  "take",     "transpose",    "true"});
  const auto is_function = [&](const detail::OpRow& entry) {
    return entry.name == word && is_elementwise(entry.op) && operator_for(entry.op).empty();
  };
  return std::ranges::count(others, word) > 0 || std::ranges::any_of(detail::op_table, is_function);
}

}  // namespace fusemat::plan
