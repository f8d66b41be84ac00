#pragma once

#include <span>
#include <vector>

#include "devices/backend.hpp"
#include "devices/cuda/capture.hpp"
#include "devices/cuda/queue.hpp"

namespace fusemat::devices::cuda {

/// A sequence of launches as a CUDA graph: a chain with a node for each. Kernels are added one by one, and a call to a
/// library is captured as a child graph. Its user holds a `Queue::Access`.
class GraphReplay final : public Replay {
 public:
  GraphReplay(Queue& queue, std::size_t launches) : queue_(queue), nodes_(launches) {}
  ~GraphReplay() override { queue_.retire(std::move(graphs_)); }
  GraphReplay(const GraphReplay&) = delete;
  GraphReplay& operator=(const GraphReplay&) = delete;

  /// Updates the nodes whose arguments have changed, and launches the graph. As `Backend::replay`, it may decline.
  std::vector<std::size_t> launch(std::span<const Launch> launches);

 private:
  using Bytes = std::vector<std::byte>;
  struct Node {
    CUgraphNode handle = nullptr;
    Bytes arguments;
    std::vector<std::pair<Bytes, CUgraph>> captures;  ///< of a call to a library, for each set of arguments so far
  };
  struct Graphs {
    Graph outline;  ///< updates name its nodes
    Owned<CUgraphExec, &Driver::cuGraphExecDestroy> executable;
    std::vector<Graph> captures;
  };

  /// Null if there is none, and none can be made.
  CUgraph capture_of(Node& node, const Launch& launch);
  /// Returns the calls to libraries that cannot be in the graph, and makes it only if there are none.
  std::vector<std::size_t> build(std::span<const Launch> launches);
  bool update(Node& node, const Launch& launch);

  Queue& queue_;
  std::unique_ptr<Graphs> graphs_ = std::make_unique<Graphs>();
  std::vector<Node> nodes_;
};

}  // namespace fusemat::devices::cuda
