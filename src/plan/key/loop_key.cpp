#include "plan/key/loop_key.hpp"

namespace fusemat::plan {

detail::LoopNode encode(const RecordedLoop& loop) {
  std::vector<detail::Ref> results(loop.next.begin(), loop.next.end());
  results.push_back(loop.condition);
  std::vector<detail::Ref> roots;
  std::ranges::copy_if(results, std::back_inserter(roots), [](const detail::Ref& result) { return !!result; });

  const std::lock_guard lock(detail::graph_mutex);
  const Tape body({.roots = roots, .commits = false, .is_body = true});
  detail::LoopNode node{{loop.turns, loop.axis, loop.backwards ? 1 : 0, loop.own_state, std::ssize(loop.next)},
                        {body.words().begin(), body.words().end()},
                        std::vector<detail::Node*>(loop.next.size())};
  for (const detail::Ref& result : results) node.key.push_back(result ? position_of(result) : -1);
  node.key.insert(node.key.end(), body.key().begin(), body.key().end());
  return node;
}

}  // namespace fusemat::plan
