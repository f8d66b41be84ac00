#pragma once

// A pass turns a graph into one with the same outputs, which is nearer to what the target runs.

#include "jit/target.hpp"
#include "plan/graph.hpp"

namespace fusemat::plan {

/// Makes each long sum of the shifted slices of one array a reduction over sliding windows.
Graph slide_shifted_sums(Graph graph, const jit::Target& target);

/// Gives a `batch` to the small matrices that are solved or multiplied in a chain, and to the formulas around them.
Graph keep_in_registers(Graph graph, const jit::Target& target);

/// Decides which reductions and matrix products run in tiles. It lowers their terms, and so lives with the partition.
Graph choose_tiles(Graph graph, const jit::Target& target);

/// Makes each other matrix product a sum over a broadcast, or gives it the operands that BLAS takes.
Graph choose_products(Graph graph, const jit::Target& target);

/// Has BLAS apply a scale, an addend and a cast to 16 bits that follow a product, and store it in its final shape.
Graph fold_into_products(Graph graph, const jit::Target& target);

/// Pads the rows of a large 16-bit product with zeros, to the lengths that the library's fast kernels need.
Graph pad_products(Graph graph, const jit::Target& target);

/// Makes the floating-point sums of a scatter accurate, and independent of the order in which their terms arrive.
Graph steady_scattered_sums(Graph graph, const jit::Target& target);

/// Cuts a scan of few, long lines into enough chunks to fill a device.
Graph cut_scans(Graph graph, const jit::Target& target);

/// Has a routine sort, or select from, the lines that a kernel cannot hold.
Graph choose_sorts(Graph graph, const jit::Target& target);

/// Where threads have no order, has the indices of a `put` vote on which of them is the last to name each place.
Graph order_scatters(Graph graph, const jit::Target& target);

/// Gives a routine a copy of any stored operand that it cannot read as it lies.
Graph copy_refused_operands(Graph graph, const jit::Target& target);

/// Decides whether each element of a join looks for its part, or each part is written to its place.
Graph place_joins(Graph graph, const jit::Target& target);

/// Decides which writes run in place, and which are computed along with the array that they change.
Graph place_writes(Graph graph, const jit::Target& target);
bool can_run_in_place(const Graph& graph, const Value& value);
/// Of computing an element of each value from stored data, up to a little more than a fused patch may cost.
std::vector<int> costs_from_memory(const Graph& graph);

/// Decides whether stencils run in sweeps, and how many to a sweep. It tries partitions, and so lives beside those.
Graph choose_sweeps(Graph graph, const jit::Target& target);

/// Stores a small total as a few parts, which the kernels that use it add up for themselves.
Graph leave_totals_in_parts(Graph graph, const jit::Target& target);

/// In the order in which they run.
inline constexpr std::array passes{slide_shifted_sums, keep_in_registers, choose_tiles,          choose_products,
                                   fold_into_products, pad_products,      steady_scattered_sums, cut_scans,
                                   choose_sorts,       order_scatters,    copy_refused_operands, place_joins,
                                   place_writes,       choose_sweeps,     leave_totals_in_parts};

}  // namespace fusemat::plan
