#include "devices/cuda/graph_replay.hpp"

#include <cstring>

#include "devices/cuda/kernel.hpp"
#include "devices/cuda/profiler_range.hpp"

namespace fusemat::devices::cuda {
namespace {

CUDA_KERNEL_NODE_PARAMS node_parameters(const Launch& launch, PackedArguments& arguments) {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  parameters.func = CudaProgram::of(launch).function();
  parameters.gridDimX = launch.grid[0];
  parameters.gridDimY = launch.grid[1];
  parameters.gridDimZ = launch.grid[2];
  parameters.blockDimX = launch.threads;
  parameters.blockDimY = 1;
  parameters.blockDimZ = 1;
  parameters.extra = arguments.extra();
  return parameters;
}

using AddEdge = CUresult (*)(CUgraph graph, CUgraphNode from, CUgraphNode to);

/// How to add an edge that lets its second kernel start early. Null before CUDA 12.3.
AddEdge overlapping_edge() {
#if CUDA_VERSION >= 12030
  static const auto add =
      driver().library.optional_function<decltype(&cuGraphAddDependencies_v2)>("cuGraphAddDependencies_v2");
  if (add == nullptr) return nullptr;
  return [](CUgraph graph, CUgraphNode from, CUgraphNode to) {
    CUgraphEdgeData edge{};
    edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    return add(graph, &from, &to, &edge, 1);
  };
#else
  return nullptr;
#endif
}

bool same_bytes(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

GraphReplay::GraphReplay(Queue& queue, std::span<const Launch> launches) : queue_(queue) {
  CUgraph outline = nullptr;
  check(driver().cuGraphCreate(&outline, 0), "create a graph");
  graph_->outline.reset(outline);
  for (const Launch& launch : launches) append(launch);

  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, outline, 0), "instantiate a graph");
  graph_->executable.reset(executable);
}

void GraphReplay::append(const Launch& launch) {
  CUgraph outline = graph_->outline.get();
  const CUgraphNode* previous = nodes_.empty() ? nullptr : &nodes_.back().handle;
  const AddEdge add_edge = previous != nullptr && launch.overlaps ? overlapping_edge() : nullptr;
  const CUgraphNode* plain_dependency = add_edge == nullptr ? previous : nullptr;

  PackedArguments arguments(launch);
  const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(launch, arguments);
  CUgraphNode node = nullptr;
  check(
      driver().cuGraphAddKernelNode(&node, outline, plain_dependency, plain_dependency != nullptr ? 1 : 0, &parameters),
      "add a kernel to a graph");
  if (add_edge != nullptr) check(add_edge(outline, *previous, node), "add an edge to a graph");
  nodes_.push_back({node, {launch.arguments.begin(), launch.arguments.end()}});
}

void GraphReplay::launch(std::span<const Launch> launches) {
  CUgraphExec executable = graph_->executable.get();
  for (std::size_t i = 0; i < launches.size(); ++i) {
    Node& node = nodes_[i];
    if (same_bytes(node.arguments, launches[i].arguments)) continue;
    PackedArguments arguments(launches[i]);
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(launches[i], arguments);
    check(driver().cuGraphExecKernelNodeSetParams(executable, node.handle, &parameters), "update a graph");
    node.arguments.assign(launches[i].arguments.begin(), launches[i].arguments.end());
  }
  queue_.submit([&](CUstream stream) {
    const ProfilerRange range("replay");
    check(driver().cuGraphLaunch(executable, stream), "launch a graph");
  });
}

}  // namespace fusemat::devices::cuda
