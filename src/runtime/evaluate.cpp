// From pending nodes to stored ones: walk, find or make the plan, launch, commit.

#include "runtime/evaluate.hpp"

#include <atomic>
#include <climits>

#include "graph/window.hpp"
#include "runtime/job.hpp"
#include "runtime/roots.hpp"

namespace fusemat::runtime {
namespace {

using detail::graph_mutex;
using detail::Ref;
using plan::Cutting;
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

bool follows_a_cut(const Ref& root) {
  const detail::Window* const window = as_node(root).window;
  return window != nullptr && window->has_been_cut();
}

/// `whole` is the size of the tape that `roots` were cut from.
void evaluate_on_one_device(std::span<const Ref> roots, Cutting cutting, int whole = INT_MAX);

/// Starts `job`, unless nothing is pending. Planning and compiling happen outside the lock, and then it walks again.
/// So it does after running the older turns of a loop, if together they would cost too much.
void start(Request request, std::optional<Job>& job, int whole = INT_MAX) {
  Companions companions;
  std::vector<std::shared_ptr<const Executable>> evicted;
  std::unique_lock lock(graph_mutex);
  if (request.cutting == Cutting::OfWhole && std::ranges::any_of(request.roots, follows_a_cut))
    request.cutting = Cutting::OfPart;
  for (;;) {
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
      request.cutting = older.empty() ? Cutting::None : Cutting::OfPart;
      if (!older.empty()) evaluate_on_one_device(older, Cutting::OfPart, tape.size());
      older.clear();
      lock.lock();
    } else {
      FirstTurn turn = request.cutting != Cutting::None ? first_turn(tape) : FirstTurn{};
      lock.unlock();
      evicted.clear();
      turn.roots.clear();
      auto made = std::make_shared<const Executable>(tape.key(), turn.key, turn.turns);
      lock.lock();
      evicted = remember(std::move(made));
    }
  }
}

void evaluate_on_one_device(std::span<const Ref> roots, Cutting cutting, int whole) {
  detail::Graveyard graveyard;
  std::optional<Job> job;
  start({.roots = roots, .cutting = cutting}, job, whole);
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

void evaluate(std::span<const Ref> roots, Cutting cutting) {
  const auto is_with_first = [&](const Ref& root) { return root && root->device && root->device == roots[0]->device; };
  if (!roots.empty() && std::ranges::all_of(roots, is_with_first)) return evaluate_on_one_device(roots, cutting);
  for (const std::vector<Ref>& group : by_device(roots)) evaluate_on_one_device(group, cutting);
}

}  // namespace fusemat::runtime

void fusemat::detail::evaluate(std::span<const Ref> roots) { runtime::evaluate(roots, plan::Cutting::OfWhole); }
