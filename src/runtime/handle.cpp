// Giving a value to an array is where a program pays for the work that it has left pending.

#include "fusemat/detail/evaluate.hpp"
#include "graph/record.hpp"

namespace fusemat::detail {

Handle::Handle(Ref node) {
  if (node && !node->device) node = placed(std::move(node));
  Window& window = Window::of_this_thread();
  while (window.needs_attention()) {
    std::unique_lock lock(graph_mutex);
    const std::vector<Ref> roots = window.overdue();
    lock.unlock();
    evaluate(roots);
  }
  node_ = std::move(node);
  count(1);
}

}  // namespace fusemat::detail
