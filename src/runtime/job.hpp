#pragma once

#include <boost/container/small_vector.hpp>
#include <map>

#include "devices/deferred_check.hpp"
#include "runtime/evaluation.hpp"
#include "runtime/executable.hpp"

namespace fusemat::runtime {

/// One run of an executable on the nodes of a tape.
class Job {
 public:
  /// Takes what it needs from `tape`, under `graph_mutex`. If it `commits`, it claims what it will store or overwrite.
  Job(std::shared_ptr<const Executable> executable, const plan::Tape& tape, bool commits);

  /// Allocates everything, and then launches. Needs no lock.
  void run();

  /// Turns the nodes that were computed into stored ones, and ends its claims. After a failure those include
  /// temporaries, so that nothing is lost with an input that was overwritten, and nothing is applied twice. Needs
  /// `graph_mutex`.
  void commit(detail::Graveyard& graveyard) noexcept;

  [[nodiscard]] const plan::Plan& plan() const { return executable_->plan; }
  /// Between `run` and `commit`.
  [[nodiscard]] Evaluation as_evaluation() const;
  [[nodiscard]] detail::Storage storage_of(plan::ValueId id) const;

 private:
  template <class T>
  using List = boost::container::small_vector<T, 8>;
  struct alignas(16) Block {
    detail::Bits bytes;
  };

  [[nodiscard]] bool claims(plan::ValueId id) const;
  void allocate();
  void start_checks();
  /// Those that `value` makes itself, or in its body.
  devices::DeferredChecks start_checks_of(const plan::Graph& graph, const plan::Value& value, plan::ValueId number);
  void fill_arguments();
  void launch_all();
  [[nodiscard]] devices::Launch launch_of(std::size_t task) const;
  [[nodiscard]] plan::ValueId value_of(std::size_t node) const {
    return plan().graph.of_node[executable_->involved[node]];
  }

  std::shared_ptr<const Executable> executable_;
  std::shared_ptr<const Origin> origin_;
  List<detail::Ref> nodes_;  ///< those that are `involved`
  List<detail::Bits> words_;
  List<detail::Buffer> buffers_;  ///< of the slots that are allocated, or given and overwritten
  List<std::byte*> addresses_;
  detail::Buffer scratch_, workspace_;
  List<Block> arguments_;
  std::map<plan::ValueId, std::shared_ptr<devices::DeferredCheck>> own_checks_;
  std::vector<devices::DeferredChecks> checks_;  ///< behind each value; empty if there are none at all
  int tasks_done_ = 0;
};

/// The names that users gave to the nodes of `tape`. Needs `graph_mutex`.
decltype(Origin::names) names_on(const plan::Tape& tape);

}  // namespace fusemat::runtime
