// From pending nodes to stored ones: walk, find or make the plan, launch, commit.

#include "runtime/evaluate.hpp"

#include <atomic>
#include <climits>

#include "graph/survey.hpp"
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

/// Roots that an evaluation takes on beside those that it was asked for.
class Companions {
 public:
  /// Says whether `tape` needs any more, in which case `request` now has them.
  bool join(const Tape& tape, Request& request) {
    const bool is_first_walk = roots_.empty();
    const std::size_t before = roots_.size();
    // A row that is still to be read would make a small write copy its whole matrix. A write to a span has to stay the
    // first root, which is how the tape knows its destination.
    if (is_first_walk && !tape.pinned_bases().empty() && !as_node(request.roots.front()).through) {
      for (detail::Node* reader : detail::Window::of_this_thread().small_readers_of(tape.pinned_bases())) {
        if (!tape.consumes(*reader)) add(*reader);
      }
    }
    const auto readers = std::ssize(roots_);
    if (request.commits) std::ranges::for_each(tape.missed_results(), [&](detail::Node* result) { add(*result); });
    if (roots_.empty()) return false;
    if (is_first_walk) roots_.insert(roots_.begin() + readers, request.roots.begin(), request.roots.end());
    request.roots = roots_;
    return roots_.size() > before;
  }

 private:
  void add(detail::Node& node) {
    Ref& root = roots_.emplace_back();  // first, as a reference must not be dropped under the lock
    root = share(node);
    if (!root) roots_.pop_back();
  }

  std::vector<Ref> roots_;
};

/// What to store in order to have done with about the older half of `tape`, which is then no longer valid.
std::vector<Ref> older_half(const Tape& tape, const plan::Plan& plan) {
  std::vector<int> positions;
  for (int position = 0; position < tape.size(); ++position) {
    if (tape.node(position).serial != UINT64_MAX && !tape.node(position).is_stored()) positions.push_back(position);
  }
  if (positions.size() < 2) return {};
  std::ranges::sort(positions, {}, [&](int position) { return tape.node(position).serial; });
  detail::Survey survey(positions.size());
  for (const int position : positions) {
    // A cut breaks no kernel in two where the plan stores a value anyway.
    const plan::ValueId id = plan.graph.of_node[position];
    const bool is_stored = id != plan::no_value && plan.slot_of[id] >= 0;
    survey.add(tape.node(position), tape.node(position).bytes() / (is_stored ? 4 : 1));
  }
  const int count = survey.size();
  return share_all(survey.frontier(survey.best_cut(count / 4, count * 3 / 4 - 1, count / 2)));
}

/// `whole` is the size of the tape that `roots` were cut from.
void evaluate_on_one_device(std::span<const Ref> roots, int whole = INT_MAX);

/// Starts `job`, unless nothing is pending. Planning and compiling happen outside the lock, and then it walks again.
/// So it does after running the older turns of a loop, if those would hoard memory.
void start(Request request, std::optional<Job>& job, int whole = INT_MAX) {
  Companions companions;
  std::vector<std::shared_ptr<const Executable>> evicted;
  for (std::unique_lock lock(graph_mutex);;) {
    const Tape tape(request);
    if (tape.blocked()) {
      wait_for_an_evaluation(lock);
    } else if (tape.size() == 0) {
      return;
    } else if (companions.join(tape, request)) {
      continue;
    } else if (auto executable = find_executable(tape.key()); executable && !executable->must_be_cut) {
      job.emplace(std::move(executable), tape, request.commits);
      return;
    } else if (executable) {
      std::vector<Ref> older = tape.size() < whole ? older_half(tape, executable->plan) : std::vector<Ref>{};
      lock.unlock();
      executable.reset();
      request.may_be_cut = !older.empty();
      if (!older.empty()) evaluate_on_one_device(older, tape.size());
      older.clear();
      lock.lock();
    } else {
      lock.unlock();
      evicted.clear();
      auto made = std::make_shared<const Executable>(tape.key());
      lock.lock();
      evicted = remember(std::move(made));
    }
  }
}

void evaluate_on_one_device(std::span<const Ref> roots, int whole) {
  detail::Graveyard graveyard;
  std::optional<Job> job;
  start({.roots = roots, .may_be_cut = true}, job, whole);
  if (!job) return;

  std::exception_ptr failure;
  try {
    job->run();
    if (evaluation_log != nullptr) evaluation_log->push_back(job->as_evaluation());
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
  Rehearsal rehearsal{{}, std::ssize(plan.tasks), plan.bytes_moved()};
  for (const plan::ValueId id : plan.graph.of_node) {
    if (id == plan::no_value || !plan.graph[id].wanted) continue;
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
