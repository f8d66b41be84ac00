#pragma once

#include <span>
#include <vector>

#include "devices/backend.hpp"
#include "devices/cuda/queue.hpp"

namespace fusemat::devices::cuda {

/// A sequence of launches as a CUDA graph: a chain with a node for each. It is built node by node, since stream
/// capture is barred on the default stream, and would catch the work of other threads. Its user holds a
/// `Queue::Access`.
class GraphReplay final : public Replay {
 public:
  GraphReplay(Queue& queue, std::span<const Launch> launches);
  ~GraphReplay() override { queue_.retire(std::move(graph_)); }
  GraphReplay(const GraphReplay&) = delete;
  GraphReplay& operator=(const GraphReplay&) = delete;

  /// Updates the nodes whose arguments have changed, and launches the graph.
  void launch(std::span<const Launch> launches);

 private:
  struct Node {
    CUgraphNode handle = nullptr;
    std::vector<std::byte> arguments;
  };
  struct Graph {
    Owned<CUgraph, &Driver::cuGraphDestroy> outline;  ///< updates name its nodes
    Owned<CUgraphExec, &Driver::cuGraphExecDestroy> executable;
  };

  void append(const Launch& launch);

  Queue& queue_;
  std::unique_ptr<Graph> graph_ = std::make_unique<Graph>();
  std::vector<Node> nodes_;
};

}  // namespace fusemat::devices::cuda
