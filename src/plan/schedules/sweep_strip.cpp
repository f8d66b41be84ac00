#include "plan/schedules/sweep_strip.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "plan/schedules/sweep_stages.hpp"

namespace fusemat::plan {
namespace {

/// Finds the stages, and what each reads, by lowering them with stand-ins for one another.
class Survey final : StageLowering {
 public:
  Survey(Elements& elements, Strip& strip) : StageLowering(elements, strip), stages_(strip.stages) {}

  bool run() {
    for (auto& [name, stage] : stages_) {  // to which those that it reads are added
      reader_ = &stage;
      lower(name, stage);
    }
    return !has_given_up();
  }

 private:
  Id serve(const StageRead& read, const std::vector<Interval>& wanted) override {
    if (std::ranges::count(reader_->reads, read) == 0) reader_->reads.push_back(read);
    std::vector<Interval>& hull = stages_.try_emplace(read.source, Stage{wanted}).first->second.wanted;
    for (std::size_t axis = 0; axis < hull.size(); ++axis) {
      hull[axis] = {std::min(hull[axis].low, wanted[axis].low), std::max(hull[axis].high, wanted[axis].high)};
    }
    return builder_.add({.code = Code::Scalar, .type = graph_[read.source.value].type});
  }

  decltype(Strip::stages)& stages_;
  Stage* reader_ = nullptr;
};

class Layout {
 public:
  Layout(const Graph& graph, const Loads& loads, std::span<const ValueId> outputs, Strip& strip)
      : graph_(graph), loads_(loads), outputs_(outputs), strip_(strip) {}

  bool run(const jit::Target& target) {
    if (!find_grid()) return false;
    find_periods();
    if (!find_stages()) return false;
    if (!strip_.batch.empty() && picks_from_batch()) {
      strip_.batch = {};
      if (!find_stages()) return false;
    }
    if (!give_axes_roles(target)) return false;
    if (strip_.walked >= 0) choose_leads();
    find_margins();
    return fits();
  }

 private:
  static Dims batch_of(const Dims& shape) {
    return extents_from(2, Dims(shape.begin(), std::ranges::find_if(shape, is_long)));
  }

  bool find_grid() {
    const Dims& first = graph_[swept_for(graph_, outputs_[0])].shape;
    strip_.grid = grid_of(first);
    strip_.batch = batch_of(first);
    for (const ValueId output : outputs_) {
      const ValueId source = swept_for(graph_, output);
      const Dims grid = grid_of(graph_[source].shape);
      if (grid.empty() || (*strip_.uses)[source].in_wall) return false;
      for (int axis = 0; axis < grid.size(); ++axis) strip_.grid[axis] = std::max(strip_.grid[axis], grid[axis]);
      if (batch_of(graph_[source].shape) != strip_.batch) strip_.batch = {};
    }
    return true;
  }

  /// An axis can wrap at only one length. What wraps at another is not read from stages.
  void find_periods() {
    strip_.periods = Dims::filled(strip_.grid.size(), 0);
    std::set<ValueId> pending(outputs_.begin(), outputs_.end());
    while (!pending.empty()) {
      const ValueId id = pending.extract(std::prev(pending.end())).value();
      if (loads_(id)) continue;
      const Value& value = graph_[id];
      pending.insert(value.operands.begin(), value.operands.end());
      if (value.op != Op::Wrap || locality_of(graph_, value, 0) != Locality::Shifted) continue;
      const Dims& whole = graph_.operand(value, 0).shape;
      const auto* const extent = whole.begin() + extended_axis(value, whole);
      if (are_alike(grid_of(whole), strip_.grid))
        strip_.periods[static_cast<int>(std::count_if(whole.begin(), extent, is_long))] = *extent;
    }
  }

  bool find_stages() {
    strip_.stages.clear();
    for (const ValueId output : outputs_) {
      const Value& source = graph_[swept_for(graph_, output)];
      const Dims grid = grid_of(source.shape);
      if (source.size() / element_count(grid) / element_count(strip_.batch) > tuning::long_axis) return false;
      Stage whole;
      for (const std::int64_t extent : grid) whole.wanted.push_back({0, extent - 1});
      for (std::vector<std::int64_t>& channel : channels_of(source.shape, strip_.batch.size())) {
        strip_.stages[{true, output, std::move(channel)}] = whole;
        if (graph_[output].size() == 1 && graph_[output].op == Op::Reduce) break;  // a total takes all channels at once
      }
    }
    Elements elements(graph_, loads_);
    return Survey(elements, strip_).run();
  }

  /// Then the entries of the batch are not alike, and each needs code of its own.
  [[nodiscard]] bool picks_from_batch() const {
    return std::ranges::any_of(strip_.stages, [&](const auto& stage) {
      const StageName& name = stage.first;
      return !name.stores && !batch_of(graph_[name.value].shape).empty() && name.channel[0] >= 0;
    });
  }

  bool give_axes_roles(const jit::Target& target) {
    std::set<int> shifted;
    for (const auto& [name, stage] : strip_.stages) {
      for (const StageRead& read : stage.reads) {
        for (int axis = 0; axis + 1 < strip_.grid.size(); ++axis) {
          if (read.offset[axis] != 0) shifted.insert(axis);
        }
      }
    }
    const bool is_large = element_count(strip_.grid) * element_count(strip_.batch) >= tuning::walked_points(target);
    if (shifted.empty() && is_large && strip_.grid.size() > 1) shifted.insert(strip_.grid.size() - 2);
    if (shifted.size() == 2 || (shifted.size() == 1 && is_large))
      strip_.walked = shifted.extract(shifted.begin()).value();
    if (shifted.size() == 1) strip_.exchanged = shifted.extract(shifted.begin()).value();
    return shifted.empty();
  }

  /// A stage must be ahead of its readers, and keeps a row for each that they trail it by. Each starts as late as it
  /// can, and then moves up behind its own sources unless that keeps more rows.
  void choose_leads() {
    struct Reader {
      const Stage* stage;
      std::int64_t offset;
    };
    std::map<StageName, std::vector<Reader>> readers;
    // Loading a row early hides its latency behind a whole turn of arithmetic.
    const auto head_start = [&](const StageName& name) {
      return strip_.in_registers && !name.stores && loads_(name.value) ? 1 : 0;
    };
    const auto row_for = [](const Reader& reader) { return reader.stage->lead + reader.offset; };
    for (auto& [name, stage] : strip_.stages) {
      if (!name.stores) stage.lead = row_for(std::ranges::max(readers[name], {}, row_for)) + head_start(name);
      for (const StageRead& read : stage.reads) readers[read.source].push_back({&stage, read.offset[strip_.walked]});
    }

    const auto kept_bytes = [&](const StageName& name) -> std::int64_t {
      if (name.stores) return 0;
      const std::int64_t rows = strip_.stages.at(name).lead - row_for(std::ranges::min(readers[name], {}, row_for));
      return rows * size_of(graph_[name.value].type);
    };
    for (auto entry = strip_.stages.rbegin(); entry != strip_.stages.rend(); ++entry) {
      Stage& stage = entry->second;
      std::set<StageName> affected{entry->first};
      std::int64_t earliest = stage.reads.empty() ? stage.lead : std::numeric_limits<std::int64_t>::max();
      for (const StageRead& read : stage.reads) {
        affected.insert(read.source);
        earliest = std::min(earliest,
                            strip_.stages.at(read.source).lead - head_start(read.source) - read.offset[strip_.walked]);
      }
      const auto cost = [&] {
        return std::transform_reduce(affected.begin(), affected.end(), std::int64_t{0}, std::plus<>{}, kept_bytes);
      };
      const std::int64_t before = cost();
      const std::int64_t latest = std::exchange(stage.lead, earliest);
      if (cost() > before) stage.lead = latest;
    }
  }

  void find_margins() {
    const auto cover = [](Margin& margin, std::int64_t before, std::int64_t after) {
      margin = {std::max(margin.before, before), std::max(margin.after, after)};
    };
    const int axes = strip_.grid.size();
    strip_.margins.resize(axes);
    for (auto& [name, stage] : strip_.stages) stage.margins.resize(axes);
    for (const auto& [name, stage] : strip_.stages) {
      for (int axis = 0; axis < axes; ++axis) {
        const auto [before, after] = stage.margins[axis];
        axis == strip_.walked ? cover(strip_.margins[axis], before + stage.lead, 0)
                              : cover(strip_.margins[axis], before, after);
        for (const StageRead& read : stage.reads) {
          cover(strip_.stages.at(read.source).margins[axis], before - read.offset[axis], after + read.offset[axis]);
        }
      }
    }
  }

  [[nodiscard]] bool fits() const {
    for (int axis = 0; axis < strip_.grid.size(); ++axis) {
      const std::int64_t width = strip_.margins[axis].before + strip_.margins[axis].after;
      if (width > tuning::swept_margins) return false;
      // A place may wrap only once.
      if (strip_.periods[axis] != 0 && strip_.grid[axis] + width > 2 * strip_.periods[axis]) return false;
    }
    return true;
  }

  const Graph& graph_;
  const Loads& loads_;
  std::span<const ValueId> outputs_;
  Strip& strip_;
};

}  // namespace

ValueId swept_for(const Graph& graph, ValueId output) {
  const Value& value = graph[output];
  const bool is_total = value.op == Op::Reduce && value.size() == 1;
  return is_total || is_part(graph, value) ? value.operands[0] : output;
}

std::optional<Strip> lay_out_strip(const Graph& graph, const Loads& loads, std::span<const ValueId> outputs,
                                   std::shared_ptr<const StencilUses> uses, const jit::Target& target) {
  Strip strip{std::move(uses), target.is_gpu()};
  return Layout(graph, loads, outputs, strip).run(target) ? std::optional(std::move(strip)) : std::nullopt;
}

}  // namespace fusemat::plan
