// Modules, launches and graphs.

#include <fmt/format.h>

#include <charconv>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "base/shared_library.hpp"
#include "blocks.hpp"
#include "driver.hpp"

using namespace stand_in;

/// A module has one kernel, and both handles point to this.
struct CUfunc_st {
  CUcontext context;
  fusemat::SharedLibrary library;
  const Kernel& kernel = *library.function<const Kernel*>("stand_in_kernel");
  std::shared_ptr<bool> loaded = std::make_shared<bool>(true);
  unsigned most_dynamic_shared_bytes = 48 << 10;
};

/// A launch, whether in a graph or not, or a child graph.
struct CUgraphNode_st {
  const Kernel* kernel = nullptr;
  std::weak_ptr<bool> loaded;
  Triple grid;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  std::vector<char> arguments;
  std::size_t index = 0;
  bool follows_previous = false;
  bool overlaps = false;
  std::vector<std::function<void()>> child;

  void operator()() const {
    for (const auto& work : child) work();
    if (kernel == nullptr) return;
    if (loaded.expired()) die("a module was unloaded before its kernel had run");
    run_grid(*kernel, grid, threads, shared_bytes, arguments.data());
    check_guards(arguments, kernel->name);
  }
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  std::vector<std::function<void()>> captured;
};

struct CUgraphExec_st {
  std::deque<CUgraphNode_st> nodes;
};

namespace {

constexpr unsigned most_blocks_along_x = 0x7FFFFFFF;
constexpr unsigned most_blocks_along_y_or_z = 65535;

std::string from_hexadecimal(std::string_view digits) {
  std::string bytes;
  for (unsigned char byte = 0; digits.size() >= 2; digits.remove_prefix(2)) {
    std::from_chars(digits.begin(), digits.begin() + 2, byte, 16);
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

std::span<const char> packed_arguments(void** extra) {
  const char* data = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) data = static_cast<const char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(extra[1]);
  }
  return {data, size};
}

/// Checks the limits of a real card, and that the launch is of the form that the stand-in models.
CUresult describe_launch(CUgraphNode_st& launch, const CUDA_KERNEL_NODE_PARAMS& given) {
  if (given.func->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
  const Kernel& kernel = given.func->kernel;
  const Triple grid{given.gridDimX, given.gridDimY, given.gridDimZ};
  const std::span<const char> arguments = packed_arguments(given.extra);
  const auto within = [](unsigned count, unsigned most) { return count >= 1 && count <= most; };

  if (given.blockDimY != 1 || given.blockDimZ != 1 || given.kernelParams != nullptr) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  if (!within(grid.x, most_blocks_along_x) || !within(grid.y, most_blocks_along_y_or_z) ||
      !within(grid.z, most_blocks_along_y_or_z) || !within(given.blockDimX, kernel.most_threads)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto [x, y, z] = kernel.cluster;
  if (std::cmp_greater(x * y * z, std::max(cluster_blocks(), 1)) || grid.x % x != 0 || grid.y % y != 0 ||
      grid.z % z != 0)
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  if (given.sharedMemBytes > given.func->most_dynamic_shared_bytes) return CUDA_ERROR_INVALID_VALUE;
  if (arguments.size() > most_argument_bytes()) return CUDA_ERROR_INVALID_VALUE;
  if (arguments.size() != kernel.argument_bytes) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;

  launch.kernel = &kernel;
  launch.loaded = given.func->loaded;
  launch.grid = grid;
  launch.threads = given.blockDimX;
  launch.shared_bytes = given.sharedMemBytes;
  launch.arguments.assign(arguments.begin(), arguments.end());
  return CUDA_SUCCESS;
}

CUresult link(const CUgraphNode_st& from, CUgraphNode_st& to, bool overlaps) {
  if (from.index + 1 != to.index || to.follows_previous) return CUDA_ERROR_INVALID_VALUE;
  if (overlaps && from.kernel == nullptr) return CUDA_ERROR_INVALID_VALUE;
  to.follows_previous = true;
  to.overlaps = overlaps;
  return CUDA_SUCCESS;
}

template <class Object>
CUresult create(Object** handle, Object object, long& count) {
  return in_context([&] {
    *handle = new Object(std::move(object));
    ++count;
    return CUDA_SUCCESS;
  });
}

template <class Object>
CUresult destroy(Object* handle, long& count) {
  return in_context([&] {
    delete handle;
    --count;
    return CUDA_SUCCESS;
  });
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const std::string_view text = static_cast<const char*>(image);
  const std::size_t start = text.find(binary_marker);
  if (start == std::string_view::npos || must_fail(stand_in_load)) return CUDA_ERROR_INVALID_IMAGE;
  auto library = fusemat::SharedLibrary::from_bytes(from_hexadecimal(text.substr(start + binary_marker.size())));
  return create(reinterpret_cast<CUfunction*>(module), CUfunc_st{current_context(), std::move(library)},
                counts.modules);
}

CUresult cuModuleUnload(CUmodule module) { return destroy(reinterpret_cast<CUfunction>(module), counts.modules); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = reinterpret_cast<CUfunction>(module);
  return std::string_view(name) == (*function)->kernel.name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_NOT_SUPPORTED;
  if (value > most_shared_bytes) return CUDA_ERROR_INVALID_VALUE;
  function->most_dynamic_shared_bytes = static_cast<unsigned>(value);
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function, const CUlaunchConfig* config) {
  return in_context([&] {
    *blocks = cluster_blocks();
    const bool valid = *blocks > 0 && config->sharedMemBytes <= function->most_dynamic_shared_bytes;
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters,
                        void** extra) {
  return in_context([&] {
    if (must_fail(stand_in_launch)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    CUgraphNode_st launch;
    const CUresult result = describe_launch(launch, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                                     shared_bytes, parameters, extra, nullptr, nullptr});
    if (result != CUDA_SUCCESS) return result;
    ++counts.kernel_launches;
    return enqueue(stream, std::move(launch));
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  const Lock lock(mutex);
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    const bool known = attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION && architecture() >= 90;
    if (!known) return CUDA_ERROR_NOT_SUPPORTED;
    counts.overlapping_launches += attribute.value.programmaticStreamSerializationAllowed;
  }
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                        config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream, parameters,
                        extra);
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) { return create(graph, {}, counts.graphs); }
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph, counts.graphs); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { return destroy(graph, counts.graphs); }

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, std::size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return in_context([&] {
    *node = &graph->nodes.emplace_back();
    (*node)->index = graph->nodes.size() - 1;
    const CUresult result = describe_launch(**node, *parameters);
    return result == CUDA_SUCCESS && count != 0 ? link(*dependencies[0], **node, false) : result;
  });
}

CUresult stand_in::make_captured_graph(CUgraph* graph, std::vector<std::function<void()>> work) {
  return create(graph, {{}, std::move(work)}, counts.graphs);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, std::size_t count,
                                  CUgraph child) {
  return in_context([&] {
    *node = &graph->nodes.emplace_back();
    (*node)->index = graph->nodes.size() - 1;
    (*node)->child = child->captured;
    return count != 0 ? link(*dependencies[0], **node, false) : CUDA_SUCCESS;
  });
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec graph, CUgraphNode node, CUgraph child) {
  return in_context([&] {
    ++counts.graph_updates;
    if (child->captured.size() != node->child.size()) return CUDA_ERROR_INVALID_VALUE;
    graph->nodes.at(node->index).child = child->captured;
    return CUDA_SUCCESS;
  });
}

#if CUDA_VERSION >= 12030
CUresult cuGraphAddDependencies_v2(CUgraph /*graph*/, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* edge, std::size_t count) {
  const bool overlaps = edge != nullptr && edge->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  if (count != 1 || (overlaps && edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_DEFAULT)) return CUDA_ERROR_INVALID_VALUE;
  return link(**from, **to, overlaps);
}
#endif

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  for (const CUgraphNode_st& node : graph->nodes) {
    if (node.index != 0 && !node.follows_previous) die("the kernels of a graph are not in one chain");
  }
  if (must_fail(stand_in_allocation)) return CUDA_ERROR_OUT_OF_MEMORY;
  return create(executable, {graph->nodes}, counts.graphs);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return in_context([&] {
    ++counts.graph_updates;
    return describe_launch(graph->nodes.at(node->index), *parameters);
  });
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  return in_context([&] {
    if (must_fail(stand_in_launch)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    ++counts.graph_launches;
    for (const CUgraphNode_st& node : graph->nodes) counts.overlapping_launches += node.overlaps ? 1 : 0;
    return enqueue(stream, [nodes = graph->nodes] {
      for (const CUgraphNode_st& node : nodes) node();
    });
  });
}
