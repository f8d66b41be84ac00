// From pending nodes to stored ones: walk, find or make the plan, launch, commit.

#include "runtime/evaluate.hpp"

#include <atomic>

#include "graph/window.hpp"
#include "runtime/job.hpp"

namespace fusemat::runtime {
namespace {

using detail::as_node;
using detail::graph_mutex;
using detail::Ref;
using plan::Request;
using plan::Tape;

/// Counts the evaluations that have ended. It changes under `graph_mutex`.
constinit std::atomic<std::uint32_t> evaluations{0};

void wait_for_an_evaluation(std::unique_lock<detail::GraphMutex>& lock) {
  const std::uint32_t seen = evaluations.load(std::memory_order_relaxed);
  lock.unlock();
  evaluations.wait(seen);
  lock.lock();
}

/// A row that is still to be read would make a small write copy its whole matrix, so it is evaluated with the write.
bool add_pinning_readers(const Tape& tape, std::span<const Ref> roots, std::vector<Ref>& widened) {
  // A write to a span has to stay the first root, which is how the tape knows its destination.
  if (tape.pinned_bases().empty() || !widened.empty() || as_node(roots.front()).through) return false;
  const std::vector<detail::Node*> readers = detail::Window::of_this_thread().small_readers_of(tape.pinned_bases());
  widened.reserve(readers.size() + roots.size());
  for (detail::Node* reader : readers) {
    if (tape.consumes(*reader)) continue;
    if (Ref ref = share(*reader)) widened.push_back(std::move(ref));
  }
  if (widened.empty()) return false;
  widened.insert(widened.end(), roots.begin(), roots.end());
  return true;
}

/// Starts `job`, unless nothing is pending. Planning and compiling happen outside the lock, and then it walks again.
void start(Request request, std::optional<Job>& job) {
  std::vector<Ref> widened;
  std::vector<std::shared_ptr<const Executable>> evicted;
  for (std::unique_lock lock(graph_mutex);;) {
    const Tape tape(request);
    if (tape.blocked()) {
      wait_for_an_evaluation(lock);
    } else if (tape.size() == 0) {
      return;
    } else if (add_pinning_readers(tape, request.roots, widened)) {
      request.roots = widened;
    } else if (auto executable = find_executable(tape.key())) {
      job.emplace(std::move(executable), tape, request.commits);
      return;
    } else {
      lock.unlock();
      evicted.clear();
      auto made = std::make_shared<const Executable>(tape.key());
      lock.lock();
      evicted = remember(std::move(made));
    }
  }
}

void evaluate_on_one_device(std::span<const Ref> roots) {
  detail::Graveyard graveyard;
  std::optional<Job> job;
  start({roots}, job);
  if (!job) return;

  std::exception_ptr failure;
  try {
    job->run();
  } catch (...) {
    failure = std::current_exception();
  }
  {
    const std::lock_guard lock(graph_mutex);
    job->commit(graveyard);
    ++evaluations;
  }
  evaluations.notify_all();
  if (failure) std::rethrow_exception(failure);
  if (evaluation_log != nullptr) evaluation_log->push_back(job->origin());
}

}  // namespace

void with_tape(const Request& request, const std::function<void(const Tape&)>& use) {
  for (std::unique_lock lock(graph_mutex);; wait_for_an_evaluation(lock)) {
    if (const Tape tape(request); !tape.blocked()) return use(tape);
  }
}

Rehearsal rehearse(std::span<const Ref> roots, bool fused) {
  std::optional<Job> job;
  start({roots, fused, false}, job);
  if (!job) return {};
  job->run();
  const plan::Plan& plan = job->plan();
  Rehearsal rehearsal{{}, std::ssize(plan.steps), plan.bytes_moved()};
  for (plan::ValueId id = 0; id < plan.graph.size(); ++id) {
    if (!plan.graph[id].wanted) continue;
    const plan::Value& value = plan.graph[id];
    rehearsal.results.push_back(detail::stored(value.type, value.shape, job->storage_of(id).buffer, plan.device));
  }
  return rehearsal;
}

std::vector<std::vector<Ref>> by_device(std::span<const Ref> roots) {
  std::vector<std::vector<Ref>> groups;
  for (const Ref& root : roots) {
    if (!root || !root->device) continue;
    const auto group = std::ranges::find(groups, root->device, [](const auto& refs) { return refs[0]->device; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(root);
  }
  return groups;
}

}  // namespace fusemat::runtime

void fusemat::detail::evaluate(std::span<const Ref> roots) {
  const auto is_with_first = [&](const Ref& root) { return root && root->device && root->device == roots[0]->device; };
  if (!roots.empty() && std::ranges::all_of(roots, is_with_first)) return runtime::evaluate_on_one_device(roots);
  for (const std::vector<Ref>& group : runtime::by_device(roots)) runtime::evaluate_on_one_device(group);
}
