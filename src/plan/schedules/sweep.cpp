#include "plan/schedules/sweep.hpp"

#include <stdexcept>

#include "plan/schedules/sweep_stages.hpp"

namespace fusemat::plan {
namespace {

class SweepLowering final : StageLowering {
 public:
  SweepLowering(Elements& elements, const Strip& strip) : StageLowering(elements, strip) {}

  void run() {
    for (int axis = 0; axis < strip_.grid.size(); ++axis) {
      Axis& own = builder_.kernel.axes[kernel_axis(axis)];
      own.looped = axis == strip_.walked;
      own.lead_in = static_cast<int>(strip_.margins[axis].before);
      own.lead_out = static_cast<int>(strip_.margins[axis].after);
    }
    // The order of values depends on where in a loop they lie. That of formulas lets all its passes share a kernel.
    std::vector<std::tuple<std::int64_t, std::int64_t, const StageName*>> stores;
    for (const auto& [name, stage] : strip_.stages) {
      if (name.stores) stores.emplace_back(-stage.lead, -graph_[name.value].size(), &name);
    }
    std::ranges::sort(stores, {},
                      [](const auto& store) { return std::tie(get<0>(store), get<1>(store), *get<2>(store)); });
    for (const auto& store : stores) lower_after_sources(*get<2>(store));
  }

 private:
  void lower_after_sources(const StageName& name) {
    if (results_.contains(name)) return;
    const Stage& stage = strip_.stages.at(name);
    for (const StageRead& read : stage.reads) lower_after_sources(read.source);
    reader_ = &stage;
    Id result = lower(name, stage);
    if (!strip_.in_registers && is_moved(name)) {
      result = builder_.add({.code = Code::Keep, .type = graph_[name.value].type, .operands = {result}});
    }
    results_[name] = result;
  }

  /// Whether any reader takes it from another point, or another turn.
  [[nodiscard]] bool is_moved(const StageName& name) const {
    for (const auto& [reader_name, reader] : strip_.stages) {
      for (const StageRead& read : reader.reads) {
        if (read.source != name) continue;
        std::vector<std::int64_t> in_step(read.offset.size());
        if (strip_.walked >= 0) in_step[strip_.walked] = strip_.stages.at(name).lead - reader.lead;
        if (read.offset != in_step) return true;
      }
    }
    return false;
  }

  Id serve(const StageRead& read, const std::vector<Interval>& /*wanted*/) override {
    if (std::ranges::count(reader_->reads, read) == 0)
      throw std::logic_error("fusemat: a sweep reads what its layout did not foresee");
    const DType type = graph_[read.source.value].type;
    Id result = results_.at(read.source);
    for (int axis = 0; axis < strip_.grid.size(); ++axis) {
      Instruction move{.code = Code::Delay, .type = type, .operands = {result}, .axis = kernel_axis(axis)};
      if (axis == strip_.walked) {
        for (auto row = strip_.stages.at(read.source).lead; row > reader_->lead + read.offset[axis]; --row) {
          move.operands[0] = result = builder_.add(move);
        }
      } else if (read.offset[axis] != 0) {
        move.code = Code::Shift;
        move.bound = {read.offset[axis]};
        result = builder_.add(move);
      }
    }
    return result;
  }

  const Stage* reader_ = nullptr;
  std::map<StageName, Id> results_;
};

}  // namespace

void SweepSchedule::lower(Elements& elements, std::span<const ValueId> /*outputs*/) const {
  SweepLowering(elements, *strip).run();
}

Split SweepSchedule::split(const Profile& profile, const jit::Target& target) {
  return best_tile(profile, target).split;
}

Estimate SweepSchedule::estimate(const Graph& graph, const Loads& loads, const jit::Target& target) const {
  Elements elements(graph, loads);
  lower(elements, {});
  const Builder live = rebuild(elements.builder, elements.builder.kernel.axes);
  const Tile tile = best_tile(Profile(live), target);
  return tile.fits ? tile.estimate : Estimate{std::numeric_limits<double>::infinity()};
}

}  // namespace fusemat::plan
