#include "jit/emit/chunks.hpp"

#include <algorithm>
#include <utility>

namespace fusemat::jit {
namespace {

bool varies_by_lane(const Kernel& kernel, Id id) { return (kernel[id].varies & lane_bit(kernel.vector_axis)) != 0; }

bool is_test(const Kernel& kernel, Id place) {
  return kernel[place].type == DType::Bool || (kernel[place].code == Code::Extend && varies_by_lane(kernel, place));
}

/// The tests that `id` joins, or itself.
void add_tests(const Kernel& kernel, Id id, std::set<Id>& tests) {
  if (!joins_tests(kernel, id)) return void(tests.insert(id));
  for (const Id operand : kernel[id].operands) add_tests(kernel, operand, tests);
}

bool usually_holds(const Kernel& kernel, Id test) {
  const auto holds = [&](Id operand) { return usually_holds(kernel, operand); };
  return !kernel[test].seldom && std::ranges::all_of(kernel[test].operands, holds);
}

Expression usual_outcome(const Context& context, Id id) {
  if (context.kernel[id].code == Code::Extend) return context.index(context.kernel[id].index);
  return usually_holds(context.kernel, id) ? always_true() : Expression{"false"};
}

/// A bit for each chunk, at the current row.
Expression unusual_chunks(Context& context, Id test) {
  const Loops loops = context.geometry.loops(context.kernel[test].varies);
  return context.geometry.element(context.names.value(test) + "_unusual", {loops.begin(), loops.end() - 1});
}

}  // namespace

std::vector<bool> find_places(const Kernel& kernel) {
  std::vector<bool> places(kernel.size());
  for (Id id = 0; id < kernel.size() && goes_in_chunks(kernel); ++id) {
    const Instruction& own = kernel[id];
    const bool is_index = !handles_elements(own.code) && !is_among(own.code, Code::Checked, Code::Scalar);
    places[id] = (is_index || own.op == Op::LogicalAnd) && own.axis <= kernel.last_outer_axis();
    own.for_each_input([&](Id input) { places[id] = places[id] && places[input]; });
  }
  return places;
}

bool joins_tests(const Kernel& kernel, Id id) { return kernel[id].op == Op::LogicalAnd && varies_by_lane(kernel, id); }

void note_places(Context& context, const std::vector<Id>& places) {
  const Kernel& kernel = context.kernel;
  for (const Id id : places) {
    if (joins_tests(kernel, id)) {
      const Expression both = infix(context[kernel[id].operands[0]], "&", context[kernel[id].operands[1]]);
      context.definitions[id] = {function_call("bool", {&both, 1})};
    } else if (is_test(kernel, id) && varies_by_lane(kernel, id)) {
      const Loops loops = context.geometry.loops(kernel[id].varies);
      const Expression chunks = unusual_chunks(context, id);
      context.geometry.declare("u32", context.names.value(id) + "_unusual", {loops.begin(), loops.end() - 1}, "0u");
      context.geometry.open(loops, false);
      context.text.line("{} |= u32({}) << {} / {};", chunks, infix(context[id], "!=", usual_outcome(context, id)),
                        Geometry::variable(loops.back()), chunk_lanes);
      context.text.close(loops.size());
    }
  }
}

void write_in_chunks(Context& context, const std::set<Id>& nest, const Loops& loops,
                     const std::function<void()>& write) {
  const Kernel& kernel = context.kernel;
  Text& text = context.text;
  std::set<Id> inputs;
  std::set<Id> tests;
  for (const Id id : nest) {
    for (const Id input : context.inputs[id]) {
      if (!context.places[input] || !is_test(kernel, input)) continue;
      inputs.insert(input);
      add_tests(kernel, input, tests);
    }
  }
  context.geometry.open({loops.begin(), loops.end() - 1}, false);

  // A row that is neither stored nor counted is left out.
  const Instruction& last = kernel[*nest.rbegin()];
  const auto is_used_later = [&](Id id) {
    return id != *nest.rbegin() &&
           std::ranges::any_of(context.users[id], [&](Id user) { return !nest.contains(user); });
  };
  std::set<Id> required;
  if (is_among(last.code, Code::Store, Code::Total) && inputs.contains(last.guard) &&
      std::ranges::none_of(nest, is_used_later))
    add_tests(kernel, last.guard, required);
  Condition is_wanted;
  std::optional<Expression> unusual;
  const auto add_unusual = [&](const Expression& chunks) {
    unusual = unusual ? spliced("{} | {}", *unusual, chunks) : chunks;
  };
  for (const Id test : tests) {
    if (varies_by_lane(kernel, test)) {
      add_unusual(unusual_chunks(context, test));
    } else if (!required.contains(test) || !usually_holds(kernel, test)) {
      add_unusual(spliced("-u32({})", usually_holds(kernel, test) ? prefix('!', context[test]) : context[test]));
    }
    if (required.contains(test) && !varies_by_lane(kernel, test)) is_wanted.require(context[test]);
  }
  if (!is_wanted.always()) text.open("if ({})", is_wanted.expression());

  const Expression lane = Geometry::variable(loops.back());
  const Expression chunk = Geometry::variable(kernel.vector_axis, "chunk");
  const auto write_chunk = [&](std::string_view before, std::string_view within) {
    text.line("{}", before);
    text.open("for (int {0} = {1}; {0} < {1} + {2}; ++{0})", lane, chunk, chunk_lanes);
    if (!within.empty()) text.line("{}", within);
    write();
    text.close();
  };
  const std::string chunks = context.names.fresh("unusual");
  if (unusual) text.line("u32 {} = {};", chunks, *unusual);
  text.open("for (int {0} = 0; {0} < {1}; {0} += {2})", chunk, Geometry::variable(kernel.vector_axis, "lanes"),
            chunk_lanes);
  if (unusual) {
    text.open("if (fm::takes_next({}))", chunks);
    write_chunk("#pragma GCC unroll 1", "fm::stay_scalar();");
    text.line("continue;");
    text.close();
  }
  std::vector<std::optional<Context::Definition>> actual;
  actual.reserve(inputs.size());
  for (const Id input : inputs)
    actual.push_back(std::exchange(context.definitions[input], {{usual_outcome(context, input)}}));
  write_chunk("#pragma omp simd", {});
  auto definition = actual.begin();
  for (const Id input : inputs) context.definitions[input] = *definition++;
  text.close(loops.size() + (is_wanted.always() ? 0 : 1));
}

}  // namespace fusemat::jit
