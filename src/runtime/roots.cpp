#include "runtime/roots.hpp"

#include "graph/survey.hpp"
#include "graph/window.hpp"

namespace fusemat::runtime {

using detail::Ref;

bool Companions::join(const plan::Tape& tape, plan::Request& request) {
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

void Companions::add(detail::Node& node) {
  Ref& root = roots_.emplace_back();  // first, as a reference must not be dropped under the lock
  root = share(node);
  if (!root) roots_.pop_back();
}

std::vector<Ref> older_half(const plan::Tape& tape, const plan::Plan& plan) {
  std::vector<int> positions;
  for (int position = 0; position < tape.size(); ++position) {
    if (tape.node(position).serial != detail::Node::never_listed && !tape.node(position).is_stored())
      positions.push_back(position);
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
  const detail::Survey::Cut cut = survey.best_cut(count / 4, count * 3 / 4 - 1, count / 2);
  return cut.ends_a_turn || cut.ends_a_statement ? share_all(survey.frontier(cut.after)) : std::vector<Ref>{};
}

}  // namespace fusemat::runtime
