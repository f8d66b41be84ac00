#include "runtime/job.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/counters.hpp"
#include "base/settings.hpp"
#include "jit/emit/emit.hpp"

namespace fusemat::runtime {
namespace {

using detail::as_node;
using detail::Buffer;
using detail::Node;
using detail::Op;
using devices::IndexCheck;
using devices::IndexChecks;
using devices::Launch;
using devices::MatmulCall;
using plan::Slot;
using plan::ValueId;

template <class T>
T read_as(const detail::Bits& bits) {
  T value;
  std::memcpy(&value, bits.data(), sizeof value);
  return value;
}

void log_launch(const plan::Plan& plan, const plan::Step& step) {
  const auto* call = std::get_if<plan::KernelCall>(&step.call);
  fmt::print(stderr, "fusemat: launch {} on {}, moving {} bytes\n", call != nullptr ? name_of(call->kernel) : "matmul",
             to_string(plan.device), step.bytes_read + step.bytes_written);
}

}  // namespace

decltype(Origin::names) names_on(const plan::Tape& tape) {
  decltype(Origin::names) names;
  for (ValueId id = 0; id < tape.size(); ++id) {
    if (tape.node(id).name) names.emplace_back(id, tape.node(id).name);
  }
  return names;
}

Job::Job(std::shared_ptr<const Executable> executable, const plan::Tape& tape, bool commits)
    : executable_(std::move(executable)),
      origin_(executable_->origin),
      words_(tape.words().begin(), tape.words().end()) {
  if (tape.has_names()) origin_ = std::make_shared<const Origin>(Origin{origin_->key, names_on(tape)});
  nodes_.reserve(executable_->involved.size());
  for (const ValueId id : executable_->involved) nodes_.push_back(share(tape.node(id)));
  if (!commits) return;
  for (const ValueId id : executable_->involved) tape.node(id).claimed = claims(id);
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
      for (const auto& [id, check] : checks) IndexCheck::launched(check);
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
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (slots[k].place == Slot::Place::Own) buffers_[k] = device.allocate(slots[k].bytes);
    addresses_[k] = slots[k].place == Slot::Place::Scratch ? scratch_.get() + slots[k].offset : buffers_[k].get();
  }
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    const ValueId id = executable_->involved[k];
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

void Job::start_checks() {
  if (checks_.empty() && !executable_->checks_indices) return;
  const plan::Graph& graph = plan().graph;
  checks_.resize(graph.size());
  for (ValueId id = 0; id < graph.size(); ++id) {
    const plan::Value& value = graph[id];
    if (value.same_as != plan::no_value || !value.live()) continue;
    if (value.along.operation != nullptr) {
      const std::int64_t extent = graph.operand(value, 0).shape[value.axis()];
      const auto check = own_checks_[id] =
          std::make_shared<IndexCheck>(plan().device, value.along.operation->name, extent);
      checks_[id] =
          std::make_shared<IndexChecks::element_type>(1, devices::Suspicion{check, !value.along.operation->writes});
    }
    for (std::size_t k = 0; k < value.operands.size(); ++k) {
      const IndexChecks& behind = checks_[value.operands[k]];
      checks_[id] = IndexCheck::merge(checks_[id], value.writes && k == 0 ? IndexCheck::after_write(behind) : behind);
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
      case Source::Slot: pointer = addresses_[patch.index]; break;
      case Source::Scratch: pointer = scratch_.get() + patch.index; break;
      case Source::Flag: pointer = own_checks_.at(static_cast<ValueId>(patch.index))->flag(); break;
      case Source::Counters: pointer = executable_->device.counters(); break;
    }
    std::memcpy(arguments + patch.offset, static_cast<const void*>(&pointer), sizeof pointer);
  }
}

Launch Job::launch_of(std::size_t step) const {
  const Executable::Call& call = executable_->calls[step];
  const auto& planned = std::get<plan::KernelCall>(plan().steps[step].call);
  const auto* const arguments = reinterpret_cast<const std::byte*>(arguments_.data());
  return {call.kernel->program.get(),
          planned.grid,
          planned.threads,
          {arguments + call.offset, call.bytes},
          planned.kernel.overlaps};
}

void Job::launch_all() {
  const Executable& executable = *executable_;
  const std::vector<plan::Step>& steps = plan().steps;
  if (settings().log_launches) {
    for (const plan::Step& step : steps) log_launch(plan(), step);
  }

  // Building a graph costs several runs' worth of launches, so wait to see that the plan recurs.
  const bool recurs = executable.runs >= 2;
  if (!recurs) ++executable.runs;
  if (plan().replayable && recurs && !executable.replaying.test_and_set()) {
    const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> turn(
        &executable.replaying, [](std::atomic_flag* flag) { flag->clear(); });
    std::vector<Launch> launches;
    launches.reserve(steps.size());
    for (std::size_t step = 0; step < steps.size(); ++step) launches.push_back(launch_of(step));
    if (executable.device.replay(executable.replay, launches)) {
      steps_done_ = static_cast<int>(steps.size());
      counters.launches.fetch_add(steps_done_, std::memory_order_relaxed);
    }
  }
  for (; steps_done_ < std::ssize(steps); ++steps_done_) {
    const auto* product = std::get_if<plan::ProductCall>(&steps[steps_done_].call);
    product != nullptr ? multiply(*product) : executable.device.launch(launch_of(steps_done_));
    counters.launches.fetch_add(1, std::memory_order_relaxed);
  }
}

void Job::multiply(const plan::ProductCall& call) const {
  const plan::Graph& graph = plan().graph;
  const plan::Value& product = graph[call.product];
  const plan::Value& a = graph.operand(product, 0);
  const auto matrix = [&](const plan::BlasOperand& operand) {
    std::int64_t offset = operand.offset;
    for (const auto& [word, stride] : operand.late_offsets) offset += read_as<std::int64_t>(words_[word]) * stride;
    return MatmulCall::Matrix{address_of(operand.source) + offset * size_of(a.type), operand.strides[1],
                              operand.strides[2], operand.strides[0]};
  };
  MatmulCall blas{.operand_type = a.type,
                  .result_type = product.type,
                  .batches = a.shape[0],
                  .m = a.shape[1],
                  .n = graph.operand(product, 1).shape[2],
                  .k = a.shape[2],
                  .a = matrix(call.a),
                  .b = matrix(call.b),
                  .result = address_of(call.product),
                  .allow_tf32 = product.mode.fast};
  if (product.word >= 0) {
    const detail::Bits& scale = words_[product.word];
    blas.scale = product.type == detail::DType::Float32 ? read_as<float>(scale) : read_as<double>(scale);
  }
  if (product.operands.size() > 2) {
    const bool is_whole = graph.operand(product, 2).size() == product.size();
    blas.addend_kind = is_whole ? MatmulCall::Addend::Matrix : MatmulCall::Addend::Row;
    blas.addend = address_of(product.operands[2]);
  }
  executable_->device.matmul(blas);
}

detail::Storage Job::storage_of(ValueId id) const {
  id = plan().graph.canonical(id);
  const int slot = plan().slot_of[id];
  Buffer buffer =
      plan().slots[slot].place == Slot::Place::Scratch ? Buffer(scratch_, addresses_[slot]) : buffers_[slot];
  return {std::move(buffer), {}, checks_.empty() ? nullptr : checks_[id], origin_};
}

void Job::commit(detail::Graveyard& graveyard) noexcept {
  const plan::Graph& graph = plan().graph;
  for (std::size_t k = 0; k < nodes_.size(); ++k) {
    const ValueId id = executable_->involved[k];
    const ValueId first = graph.canonical(id);
    Node& node = as_node(nodes_[k]);
    if (claims(id)) node.claimed = false;
    const bool is_computed = plan().written_by[first] < steps_done_ && graph[first].parts == 1;
    const bool is_needed = graph[id].output || plan().last_read[first] >= steps_done_;
    if (is_computed && is_needed && !node.is_stored() && !node.claimed && !node.borrows && node.device) {
      detail::commit(node, storage_of(id), graveyard);
    }
  }
  for (detail::Ref& node : nodes_) graveyard.release(std::move(node));
}

}  // namespace fusemat::runtime
