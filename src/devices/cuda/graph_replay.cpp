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
  parameters.sharedMemBytes = CudaProgram::of(launch).shared_bytes();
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

/// Adds `launch` after `previous`, which may be null.
CUgraphNode add_kernel(CUgraph graph, const Launch& launch, CUgraphNode previous, bool may_overlap) {
  const AddEdge add_edge = may_overlap && launch.overlaps ? overlapping_edge() : nullptr;
  const bool waits = previous != nullptr && add_edge == nullptr;
  PackedArguments arguments(launch);
  const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(launch, arguments);
  CUgraphNode node = nullptr;
  check(driver().cuGraphAddKernelNode(&node, graph, waits ? &previous : nullptr, waits ? 1 : 0, &parameters),
        "add a kernel to a graph");
  if (add_edge != nullptr) check(add_edge(graph, previous, node), "add an edge to a graph");
  return node;
}

}  // namespace

CUgraph GraphReplay::capture_of(Node& node, const Launch& launch) {
  // Arrays take turns in a few buffers. Arguments that never come back are cheaper to launch than to capture.
  constexpr std::size_t most_captures = 4;
  for (const auto& [arguments, graph] : node.captures) {
    if (same_bytes(arguments, launch.arguments)) return graph;
  }
  if (node.captures.size() == most_captures) return nullptr;
  CUgraph graph = graphs_->captures.emplace_back(capture(launch)).get();
  node.captures.emplace_back(Bytes(launch.arguments.begin(), launch.arguments.end()), graph);
  return graph;
}

std::vector<std::size_t> GraphReplay::build(std::span<const Launch> launches) {
  // With a gap in the chain, the rest is not worth building, but any other call that has no capture is worth knowing.
  const auto misfits_from = [&](std::size_t first) {
    std::vector misfits{first};
    for (std::size_t at = first + 1; at < launches.size(); ++at) {
      if (launches[at].prepared != nullptr && capture_of(nodes_[at], launches[at]) == nullptr) misfits.push_back(at);
    }
    return misfits;
  };
  queue_.collect();
  CUgraph outline = nullptr;
  check(driver().cuGraphCreate(&outline, 0), "create a graph");
  graphs_->outline.reset(outline);
  for (std::size_t at = 0; at < launches.size(); ++at) {
    const Launch& launch = launches[at];
    Node& node = nodes_[at];
    CUgraphNode previous = at > 0 ? nodes_[at - 1].handle : nullptr;
    node.arguments.assign(launch.arguments.begin(), launch.arguments.end());
    if (launch.prepared == nullptr) {
      node.handle = add_kernel(outline, launch, previous, at > 0 && launches[at - 1].prepared == nullptr);
      continue;
    }
    CUgraph child = capture_of(node, launch);
    // A library may have captured what a child graph cannot hold, such as an allocation.
    if (child == nullptr || driver().cuGraphAddChildGraphNode(&node.handle, outline, at > 0 ? &previous : nullptr,
                                                              at > 0 ? 1 : 0, child) != CUDA_SUCCESS) {
      return misfits_from(at);
    }
  }
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, outline, 0), "instantiate a graph");
  graphs_->executable.reset(executable);
  return {};
}

bool GraphReplay::update(Node& node, const Launch& launch) {
  if (same_bytes(node.arguments, launch.arguments)) return true;
  CUgraphExec executable = graphs_->executable.get();
  if (launch.prepared == nullptr) {
    PackedArguments arguments(launch);
    const CUDA_KERNEL_NODE_PARAMS parameters = node_parameters(launch, arguments);
    check(driver().cuGraphExecKernelNodeSetParams(executable, node.handle, &parameters), "update a graph");
  } else {
    // At other addresses a library may launch other kernels, which the driver refuses.
    CUgraph child = capture_of(node, launch);
    if (child == nullptr || driver().cuGraphExecChildGraphNodeSetParams(executable, node.handle, child) != CUDA_SUCCESS)
      return false;
  }
  node.arguments.assign(launch.arguments.begin(), launch.arguments.end());
  return true;
}

std::vector<std::size_t> GraphReplay::launch(std::span<const Launch> launches) {
  std::vector<std::size_t> misfits;
  if (!graphs_->executable) misfits = build(launches);
  for (std::size_t at = 0; graphs_->executable && at < launches.size(); ++at) {
    if (!update(nodes_[at], launches[at])) misfits.push_back(at);
  }
  if (!misfits.empty()) return misfits;
  queue_.submit([&](CUstream stream) {
    const ProfilerRange range("replay");
    check(driver().cuGraphLaunch(graphs_->executable.get(), stream), "launch a graph");
  });
  return {};
}

}  // namespace fusemat::devices::cuda
