// Finds the small matrices that are solved or multiplied more than once, and all that can go with them.

#include "plan/passes/passes.hpp"
#include "plan/passes/products.hpp"
#include "plan/passes/rewriter.hpp"
#include "plan/small_matrices.hpp"
#include "plan/tuning.hpp"
#include "routines/dense/dense.hpp"

namespace fusemat::plan {
namespace {

bool has_small_sides(const Graph& graph, const Value& call) {
  return std::ranges::all_of(call.operands, [&](ValueId operand) {
    const Dims& shape = graph[operand].shape;
    return std::max(shape[shape.size() - 2], shape[shape.size() - 1]) <= tuning::small_side;
  });
}

bool is_small_solver(const Graph& graph, const Value& value) {
  return value.op == Op::Routine &&
         detail::is_among(value.use.routine, &routines::solve, &routines::solve_triangular, &routines::lu,
                          &routines::cholesky) &&
         has_small_sides(graph, value);
}

/// Whether a thread could compute one of its `batch` members.
bool fits_a_thread(const Graph& graph, const Value& value, std::int64_t batch) {
  const auto is_small = [&](const Value& own) { return own.size() / batch <= tuning::small_side * tuning::small_side; };
  if (batch_axes(value.shape, batch) < 0 || !is_small(value) || !value.lengths.empty() || has_late_length(value.slices))
    return false;
  if (is_product(value)) {
    const Dims& left = graph.operand(value, 0).shape;
    return left[left.size() - 1] <= tuning::small_side && batch_axes(value.shape, batch) < left.size();
  }
  if (value.op == Op::Reduce) {
    return !finds_position(value.along.fold) && value.operands.size() == 1 && !value.tiling.sequential &&
           is_small(graph.operand(value, 0)) && stays_in_member(graph, value, 0, batch);
  }
  if (value.op == Op::Paste) return !value.through && stays_in_member(graph, value, 1, batch);
  return is_elementwise(value.op) || is_among(value.op, Op::View, Op::Reshape, Op::Check);
}

/// Gives each operand that could go with its user the batch of that.
void spread_back(const Graph& graph, std::vector<std::int64_t>& batches, const std::vector<std::int64_t>& otherwise) {
  for (ValueId id = graph.size() - 1; id >= 0; --id) {
    const Value& value = graph[id];
    const std::int64_t batch = batches[id] != 0 ? batches[id] : otherwise[id];
    for (int k = 0; k < std::ssize(value.operands) && batch != 0; ++k) {
      std::int64_t& own = batches[value.operands[k]];
      if (own == 0 && stays_in_member(graph, value, k, batch) && fits_a_thread(graph, graph.operand(value, k), batch))
        own = batch;
    }
  }
}

/// Likewise each user that of an operand.
void spread_on(const Graph& graph, std::vector<std::int64_t>& batches) {
  for (ValueId id = 0; id < graph.size(); ++id) {
    const Value& value = graph[id];
    for (int k = 0; k < std::ssize(value.operands) && batches[id] == 0; ++k) {
      const std::int64_t batch = batches[value.operands[k]];
      const bool follows = batch != 0 && stays_in_member(graph, value, k, batch) && fits_a_thread(graph, value, batch);
      if (follows || value.op == Op::Result) batches[id] = batch;
    }
  }
}

void mark_batches(Graph& graph) {
  std::vector<std::int64_t> batches(graph.size());
  std::vector<std::int64_t> of_products(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) {
    const Value& value = graph[id];
    if (is_small_solver(graph, value)) batches[id] = value.shape[0];
    if (is_product(value) && has_small_sides(graph, value))
      of_products[id] = detail::element_count({value.shape.begin(), value.shape.end() - 2});
  }
  // A product alone is as fast with a thread for each element.
  std::vector<std::int64_t> before_products = batches;
  spread_back(graph, before_products, of_products);
  for (ValueId id = 0; id < graph.size(); ++id) batches[id] = is_product(graph[id]) ? before_products[id] : batches[id];
  for (std::vector<std::int64_t> known; known != batches;) {
    known = batches;
    spread_on(graph, batches);
    spread_back(graph, batches, known);
  }

  for (ValueId id = 0; id < graph.size(); ++id) {
    Value& value = graph[id];
    const bool is_free_anywhere =
        (detail::is_view(value.op) || is_elementwise(value.op)) && cost_of(value.op, value.type) <= tuning::load_cost &&
        std::ranges::none_of(value.operands, [&](ValueId own) { return graph[own].batch != 0; });
    value.batch = is_free_anywhere ? 0 : batches[id];
  }
}

ValueId as_sums(Rewriter& graph, const Value& product) {
  Definition sum = graph[graph.sum_of_products(product.operands[0], product.operands[1], product.type)];
  // Each step between the factors and the sum goes with what it is made from, and the terms with the sum.
  const std::function<ValueId(ValueId)> follow = [&](ValueId id) {
    if (std::ranges::count(product.operands, id) > 0) return id;
    Definition step = graph[id];
    for (ValueId& operand : step.operands) operand = follow(operand);
    step.batch = step.op == Op::Multiply ? product.batch : graph[step.operands[0]].batch;
    return graph.add(std::move(step));
  };
  sum.operands = {follow(sum.operands[0])};
  sum.batch = product.batch;
  return graph.add(std::move(sum));
}

ValueId in_registers(Rewriter& graph, const Value& value) {
  if (is_product(value)) return as_sums(graph, value);
  Definition solution = value.op == Op::Result ? graph[value.operands[0]] : value;
  solution.op = Op::Solve;
  solution.type = value.type;
  solution.shape = value.shape;
  solution.result = value.result;
  return graph.add(std::move(solution));
}

}  // namespace

Graph keep_in_registers(Graph graph, const jit::Target& /*target*/) {
  if (std::ranges::none_of(graph.values, [](const Value& value) { return value.op == Op::Routine; })) return graph;
  mark_batches(graph);
  return Rewriter::rewrite(
      std::move(graph),
      [](const Graph& old, ValueId id) { return old[id].batch != 0 && is_routine_result(old[id].op); }, in_registers);
}

}  // namespace fusemat::plan
