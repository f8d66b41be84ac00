#include "runtime/roots.hpp"

#include "graph/survey.hpp"
#include "graph/window.hpp"

namespace fusemat::runtime {

using detail::Ref;
using detail::Survey;

namespace {

/// Of the pending nodes of `tape`. `price_at` takes their positions on it.
Survey survey_of(const plan::Tape& tape, const auto& price_at) {
  std::vector<int> positions;
  for (int position = 0; position < tape.size(); ++position) {
    if (tape.node(position).serial != detail::Node::never_listed && !tape.node(position).is_stored())
      positions.push_back(position);
  }
  std::ranges::sort(positions, {}, [&](int position) { return tape.node(position).serial; });
  Survey survey(positions.size());
  for (const int position : positions) survey.add(tape.node(position), price_at(position));
  return survey;
}

}  // namespace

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
  const Survey survey = survey_of(tape, [&](int position) {
    // A cut breaks no kernel in two where the plan stores a value anyway.
    const plan::ValueId id = plan.graph.of_node[position];
    return tape.node(position).bytes() / (id != plan::no_value && plan.slot_of[id] >= 0 ? 4 : 1);
  });
  const int count = survey.size();
  if (count < 2) return {};
  const Survey::Cut cut = survey.best_cut(count / 4, count * 3 / 4 - 1, count / 2);
  return cut.ends_a_turn || cut.ends_a_statement ? share_all(survey.frontier(cut.after)) : std::vector<Ref>{};
}

FirstTurn first_turn(const plan::Tape& tape) {
  const Survey survey = survey_of(tape, [&](int position) { return tape.node(position).bytes(); });
  const int count = survey.size();
  const std::optional<Survey::Loop> loop = count < 2 ? std::nullopt : survey.loop_at(count * 3 / 4);
  if (!loop || loop->end - loop->first < 2 * loop->period || count - loop->end >= loop->period) return {};
  FirstTurn turn{share_all(survey.frontier(loop->first + loop->period - 1))};
  if (turn.roots.empty()) return turn;
  const plan::Tape own({turn.roots});
  if (own.blocked()) return turn;
  turn.key.assign(own.key().begin(), own.key().end());
  turn.turns = (count - loop->first + loop->period / 2) / loop->period;
  return turn;
}

}  // namespace fusemat::runtime
