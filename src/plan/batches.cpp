#include "plan/batches.hpp"

#include <map>
#include <optional>

#include "devices/backend.hpp"
#include "jit/emit/emit.hpp"
#include "jit/emit/table.hpp"

namespace fusemat::plan {
namespace {

/// A table makes another kernel to compile, and its launch costs the host a third more than a plain one.
constexpr std::size_t fewest_in_batch = 4;
/// A task that moves more takes several times as long as its launch.
constexpr std::int64_t batched_task_bytes = 8 << 20;
/// The blocks of a table are numbered in 32 bits.
constexpr std::int64_t most_blocks = std::int64_t{1} << 31;
/// Every entry gets as many blocks as the largest. So many that end at once take less time than a launch.
constexpr std::int64_t idle_blocks_of_entry = 1024;

std::int64_t blocks_of(const std::array<std::uint32_t, 3>& grid) { return std::int64_t{grid[0]} * grid[1] * grid[2]; }

/// At least as many as it uses.
std::int64_t counters_of(const KernelCall& call) {
  const auto counts = [](const Binding& binding) { return binding.parameter.role == jit::Parameter::Role::Counters; };
  return std::ranges::any_of(call.bindings, counts) ? blocks_of(call.grid) : 0;
}

/// Tasks that could share a launch, or one that cannot.
class Batch {
 public:
  /// Others may join `first` if it `is_open`.
  Batch(Task& first, bool is_open, bool joins) : is_open_(is_open), joins_(joins) { add(first); }

  [[nodiscard]] bool admits(const KernelCall& call) {
    if (!is_open_ || call.kernel != call_of(*members_[0]).kernel) return false;
    if (!capacity_) capacity_ = jit::argument_layout(jit::with_table(call.kernel)).entries;
    const auto grid = grid_with(call);
    return members_.size() < *capacity_ && blocks_of(grid) <= most_blocks &&
           counters_ + counters_of(call) <= devices::Backend::counter_count &&
           blocks_of(grid) <= busy_blocks_ + blocks_of(call.grid) +
                                  std::max(idle_blocks_of_entry * grid[2], joins_ ? busy_blocks_ : 0);
  }

  void add(Task& task) {
    members_.push_back(&task);
    if (!is_open_) return;
    grid_ = grid_with(call_of(task));
    busy_blocks_ += blocks_of(call_of(task).grid);
    counters_ += counters_of(call_of(task));
  }

  [[nodiscard]] bool pays() const { return members_.size() >= (joins_ ? 2 : fewest_in_batch); }

  void move_to(std::vector<Task>& tasks, const Graph& graph) {
    if (pays()) return tasks.push_back(as_one_task(graph));
    for (Task* member : members_) tasks.push_back(std::move(*member));
  }

 private:
  static const KernelCall& call_of(const Task& task) { return std::get<KernelCall>(task.call); }

  [[nodiscard]] std::array<std::uint32_t, 3> grid_with(const KernelCall& call) const {
    return {std::max(grid_[0], call.grid[0]), std::max(grid_[1], call.grid[1]), grid_[2] + 1};
  }

  [[nodiscard]] Task as_one_task(const Graph& graph) const {
    const KernelCall& first = call_of(*members_[0]);
    Task task{KernelCall{jit::with_table(first.kernel), {}, first.origins, grid_, first.threads, {}},
              members_[0]->schedule};
    auto& all = std::get<KernelCall>(task.call);
    std::map<ValueId, int> readers;
    std::int64_t counters = 0;
    for (const Task* member : members_) {
      const KernelCall& own = call_of(*member);
      for (Binding binding : own.bindings) {
        if (binding.parameter.role == jit::Parameter::Role::Counters) binding.source = counters;
        all.bindings.push_back(binding);
      }
      counters += counters_of(own);
      for (int k = 0; k < jit::table_dimensions; ++k) all.bindings.push_back({jit::block_count, own.grid[k], true});
      std::ranges::copy(own.may_overwrite, std::back_inserter(all.may_overwrite));
      for (const ValueId id : member->needs(graph)) ++readers[id];
      std::ranges::copy(member->writes, std::back_inserter(task.writes));
      task.bytes_read += member->bytes_read;
      task.bytes_written += member->bytes_written;
    }
    for (const ValueId id : task.writes) readers.erase(id);
    std::erase_if(readers, [&](const auto& reader) { return graph[reader.first].unset; });
    for (const auto& [id, count] : readers) task.reads.push_back(id);
    std::erase_if(all.may_overwrite, [&](const auto& pair) { return readers[pair.second] > 1; });
    return task;
  }

  bool is_open_;
  bool joins_;  ///< its tasks write parts that lie side by side, and so gain by running together at any size
  std::vector<Task*> members_;
  std::optional<std::size_t> capacity_;  ///< once it is known
  std::array<std::uint32_t, 3> grid_{1, 1, 0};
  std::int64_t busy_blocks_ = 0, counters_ = 0;
};

/// Takes the tasks in order, and puts each in the first batch that it may join, or else in a new one at the end.
class Batches {
 public:
  explicit Batches(const Graph& graph) : graph_(graph), written_in_(graph.size(), -1), needed_in_(graph.size(), -1) {}

  void add(Task& task, bool follows_copy) {
    const bool is_open = !follows_copy && may_share_launch(task);
    const std::vector<ValueId> needs = task.needs(graph_);
    const int end = static_cast<int>(batches_.size());
    int place = is_open ? earliest_place(task, needs) : end;
    while (place < end && !batches_[place].admits(std::get<KernelCall>(task.call))) ++place;
    place < end ? batches_[place].add(task)
                : void(batches_.emplace_back(task, is_open, graph_[task.writes.front()].joins));
    for (const ValueId id : needs) needed_in_[id] = std::max(needed_in_[id], place);
    for (const ValueId id : task.writes) written_in_[id] = place;
    if (writes_to_span(task)) first_free_ = place + 1;
  }

  [[nodiscard]] bool pay() const { return std::ranges::any_of(batches_, &Batch::pays); }

  std::vector<Task> tasks() && {
    std::vector<Task> tasks;
    for (Batch& batch : batches_) batch.move_to(tasks, graph_);
    return tasks;
  }

 private:
  /// Which may overlap any other span, so that nothing may pass it.
  [[nodiscard]] bool writes_to_span(const Task& task) const {
    return std::ranges::any_of(task.writes, [&](ValueId id) { return graph_[id].through; });
  }

  [[nodiscard]] bool may_share_launch(const Task& task) const {
    const auto* call = std::get_if<KernelCall>(&task.call);
    const Value& written = graph_[task.writes.front()];
    return call != nullptr && jit::may_take_table(call->kernel) && !task.copies && !writes_to_span(task) &&
           written.mode.fused && (written.joins || task.bytes_read + task.bytes_written <= batched_task_bytes);
  }

  [[nodiscard]] int earliest_place(const Task& task, const std::vector<ValueId>& needs) const {
    int place = first_free_;
    const Value& written = graph_[task.writes.front()];
    for (const ValueId id : needs) {
      const bool lies_beside = written.joins && id == written.operands[0] && graph_[id].joins;
      place = std::max(place, written_in_[id] + (lies_beside ? 0 : 1));
    }
    if (!written.in_place) return place;
    // It passes no batch, since the recovery from a failure of any may need its base.
    return std::max({place, needed_in_[written.operands[0]] + 1, static_cast<int>(batches_.size()) - 1});
  }

  const Graph& graph_;
  std::vector<Batch> batches_;
  std::vector<int> written_in_, needed_in_;  ///< the last batch, for each value
  int first_free_ = 0;                       ///< no task may go before this batch
};

}  // namespace

void launch_together(Plan& plan) {
  if (plan.tasks.size() < 2) return;
  Batches batches(plan.graph);
  for (std::size_t at = 0; at < plan.tasks.size(); ++at)
    batches.add(plan.tasks[at], at > 0 && plan.tasks[at - 1].copies);
  if (batches.pay()) plan.tasks = std::move(batches).tasks();
}

}  // namespace fusemat::plan
