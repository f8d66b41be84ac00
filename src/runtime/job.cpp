#include "runtime/job.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/counters.hpp"
#include "base/settings.hpp"

namespace fusemat::runtime {
namespace {

using detail::as_node;
using detail::Buffer;
using detail::Node;
using detail::Op;
using devices::DeferredCheck;
using devices::DeferredChecks;
using devices::Launch;
using plan::Slot;
using plan::ValueId;

template <class T>
T read_as(const std::byte* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

void log_launch(const plan::Plan& plan, const plan::Task& task) {
  fmt::print(stderr, "fusemat: launch {} on {}, moving {} bytes\n", plan.name_of(task), to_string(plan.device),
             task.bytes_read + task.bytes_written);
}

}  // namespace

decltype(Origin::names) names_on(const plan::Tape& tape) {
  decltype(Origin::names) names;
  for (int position = 0; position < tape.size(); ++position) {
    if (tape.node(position).name) names.emplace_back(position, tape.node(position).name);
  }
  return names;
}

Job::Job(std::shared_ptr<const Executable> executable, const plan::Tape& tape, bool commits)
    : executable_(std::move(executable)),
      origin_(executable_->origin),
      words_(tape.words().begin(), tape.words().end()) {
  if (tape.has_names()) origin_ = std::make_shared<const Origin>(Origin{origin_->key, names_on(tape)});
  nodes_.reserve(executable_->involved.size());
  for (const int position : executable_->involved) nodes_.push_back(share(tape.node(position)));
  if (!commits) return;
  for (std::size_t k = 0; k < nodes_.size(); ++k) as_node(nodes_[k]).claimed = claims(value_of(k));
  tape.mark_computed();
}

bool Job::claims(ValueId id) const {
  const plan::Value& value = plan().graph[id];
  return value.op == Op::Data ? plan().slots[plan().slot_of[id]].overwritten : value.output;
}

void Job::run() {
  allocate();
  struct Returner {  // of the flags, however this ends
    decltype(own_checks_)& checks;
    ~Returner() {
      for (const auto& [id, check] : checks) DeferredCheck::launched(check);
    }
  } const returner{own_checks_};
  start_checks();
  fill_arguments();
  launch_all();
}

void Job::allocate() {
  devices::Backend& device = executable_->device;
  const std::vector<Slot>& slots = plan().slots;
  buffers_.resize(slots.size());
  addresses_.resize(slots.size());
  if (plan().scratch_bytes > 0) scratch_ = device.allocate(plan().scratch_bytes);
  if (executable_->workspace_bytes > 0) workspace_ = device.allocate(executable_->workspace_bytes);
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (slots[k].place == Slot::Place::Own) buffers_[k] = device.allocate(slots[k].bytes);
    addresses_[k] = slots[k].place == Slot::Place::Scratch ? scratch_.get() + slots[k].offset : buffers_[k].get();
  }
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    const ValueId id = value_of(k);
    if (plan().graph[id].op != Op::Data) continue;
    const detail::Storage& storage = as_node(nodes_[k]).storage();
    const int slot = plan().slot_of[id];
    addresses_[slot] = storage.buffer.get();
    if (slots[slot].overwritten) buffers_[slot] = storage.buffer;
    if (storage.checks) {
      checks_.resize(plan().graph.size());
      checks_[id] = storage.checks;
    }
  }
}

DeferredChecks Job::start_checks_of(const plan::Graph& graph, const plan::Value& value, ValueId number) {
  DeferredChecks checks;
  for (ValueId id = 0; value.loop && id < value.loop->body.size(); ++id) {
    const plan::Graph& body = value.loop->body;
    checks = DeferredCheck::merge(checks, start_checks_of(body, body[id], value.loop->first_hidden + id));
  }
  if (value.along.operation == nullptr) return checks;
  const detail::Indexing& operation = *value.along.operation;
  const bool indexes = value.op != Op::Check;
  const auto check = own_checks_[number] = std::make_shared<DeferredCheck>(
      plan().device, operation, indexes ? detail::Dims{plan::indexed_shape(graph, value)[value.axis()]} : value.shape);
  return std::make_shared<DeferredChecks::element_type>(1, devices::Suspicion{check, indexes && !operation.writes});
}

void Job::start_checks() {
  if (checks_.empty() && !executable_->checks_indices) return;
  const plan::Graph& graph = plan().graph;
  checks_.resize(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) {
    const plan::Value& value = graph[id];
    if (value.along.operation != nullptr || value.loop) checks_[id] = start_checks_of(graph, value, id);
    for (std::size_t k = 0; k < value.operands.size(); ++k) {
      const DeferredChecks& behind = checks_[value.operands[k]];
      checks_[id] =
          DeferredCheck::merge(checks_[id], value.writes && k == 0 ? DeferredCheck::after_write(behind) : behind);
    }
  }
}

void Job::fill_arguments() {
  using Source = Executable::Patch::Source;
  const std::vector<std::byte>& packed = executable_->arguments;
  if (packed.empty()) return;
  arguments_.resize((packed.size() + sizeof(Block) - 1) / sizeof(Block), boost::container::default_init);
  auto* const arguments = reinterpret_cast<std::byte*>(arguments_.data());
  std::memcpy(arguments, packed.data(), packed.size());
  for (const Executable::Patch& patch : executable_->patches) {
    const void* pointer = nullptr;
    switch (patch.source) {
      case Source::Word: std::memcpy(arguments + patch.offset, &words_[patch.index], patch.bytes); continue;
      case Source::Slot: pointer = addresses_[patch.index] + patch.distance; break;
      case Source::Start:
        pointer = read_as<std::byte*>(arguments + patch.offset) +
                  read_as<std::int64_t>(words_[patch.index].data()) * patch.distance;
        break;
      case Source::Workspace: pointer = workspace_.get(); break;
      case Source::Scratch: pointer = scratch_.get() + patch.index; break;
      case Source::Flag: pointer = own_checks_.at(static_cast<ValueId>(patch.index))->flag(); break;
      case Source::Counters: pointer = executable_->device.counters() + patch.index; break;
    }
    std::memcpy(arguments + patch.offset, static_cast<const void*>(&pointer), sizeof pointer);
  }
}

Launch Job::launch_of(std::size_t task) const {
  const Executable::Call& call = executable_->calls[task];
  Launch launch = call.launch;
  launch.arguments = {reinterpret_cast<const std::byte*>(arguments_.data()) + call.offset, call.bytes};
  return launch;
}

void Job::launch_all() {
  const Executable& executable = *executable_;
  const std::vector<plan::Task>& tasks = plan().tasks;
  if (settings().log_launches) {
    for (const plan::Task& task : tasks) log_launch(plan(), task);
  }

  const Replays::Turn turn(executable.replays.get());
  std::vector<Launch> launches;
  if (turn) {
    launches.reserve(tasks.size());
    for (std::size_t task = 0; task < tasks.size(); ++task) launches.push_back(launch_of(task));
  }
  while (tasks_done_ < std::ssize(tasks)) {
    const auto replayed = static_cast<int>(turn ? turn.replay(executable.device, launches, tasks_done_) : 0);
    if (replayed == 0) executable.device.launch(launch_of(tasks_done_));
    const int made = std::max(replayed, 1);
    tasks_done_ += made;
    counters.launches.fetch_add(made, std::memory_order_relaxed);
  }
}

detail::Storage Job::storage_of(ValueId id) const {
  const int slot = plan().slot_of[id];
  Buffer buffer =
      plan().slots[slot].place == Slot::Place::Scratch ? Buffer(scratch_, addresses_[slot]) : buffers_[slot];
  return {std::move(buffer), {}, checks_.empty() ? nullptr : checks_[id], origin_};
}

Evaluation Job::as_evaluation() const {
  Evaluation evaluation{origin_, std::vector(words_.begin(), words_.end())};
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    const plan::Value& value = plan().graph[value_of(k)];
    if (value.op != Op::Data && !value.output) continue;
    const Buffer buffer = value.op == Op::Data ? as_node(nodes_[k]).storage().buffer : storage_of(value_of(k)).buffer;
    evaluation.arrays.push_back({executable_->involved[k], buffer, buffer.get()});
  }
  return evaluation;
}

void Job::commit(detail::Graveyard& graveyard) noexcept {
  const plan::Graph& graph = plan().graph;
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    const ValueId id = value_of(k);
    Node& node = as_node(nodes_[k]);
    if (claims(id)) node.claimed = false;
    const bool is_computed = plan().written_by[id] < tasks_done_;
    const bool is_needed = graph[id].output || plan().last_read[id] >= tasks_done_;
    if (is_computed && is_needed && !node.is_stored() && !node.claimed && !node.borrows && node.device) {
      detail::commit(node, storage_of(id), graveyard);
    }
  }
  for (detail::Ref& node : nodes_) graveyard.release(std::move(node));
}

}  // namespace fusemat::runtime
