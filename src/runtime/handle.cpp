// Giving a value to an array is where a program pays for the work that it has left pending.

#include "graph/record.hpp"
#include "runtime/evaluate.hpp"

namespace fusemat::detail {
namespace {

[[gnu::noinline]] void run_overdue(Window& window, const Ref& newest) {
  do {
    std::unique_lock lock(graph_mutex);
    const std::vector<Ref> roots = window.overdue(newest ? &as_node(newest) : nullptr);
    lock.unlock();
    runtime::evaluate(roots, plan::Cutting::OfPart);
  } while (window.needs_attention());
}

}  // namespace

Handle::Handle(Ref node) : node_(std::move(node)) {
  if (node_ && !node_->device) node_ = placed(std::move(node_));
  if (Window& window = Window::of_this_thread(); window.needs_attention()) run_overdue(window, node_);
  count(1);
}

}  // namespace fusemat::detail
