#pragma once

#include "plan/schedules/sweep_strip.hpp"

namespace fusemat::plan {

/// Lowers the stages of a strip, one at a time. Laying a strip out and making its kernel both go through here, and
/// differ only in what they do where one stage reads another.
class StageLowering {
 public:
  StageLowering(const StageLowering&) = delete;
  StageLowering& operator=(const StageLowering&) = delete;
  virtual ~StageLowering() { elements_.intercept = nullptr; }

 protected:
  StageLowering(Elements& elements, const Strip& strip);

  /// Gives the element of `read.source`, which is used only within `wanted`.
  virtual Id serve(const StageRead& read, const std::vector<Interval>& wanted) = 0;

  /// The element at the block's point, plus the stage's lead. One that stores gives nothing.
  Id lower(const StageName& name, const Stage& stage);

  /// That of the kernel, for an axis of the grid.
  [[nodiscard]] int kernel_axis(int axis) const { return strip_.batch.size() + axis; }

  /// Reads that no stage serves are computed afresh, which can double the work with each step.
  [[nodiscard]] bool has_given_up() const { return requests_ > tuning::most_swept_requests; }

  Elements& elements_;
  Builder& builder_;
  const Graph& graph_;
  const Strip& strip_;

 private:
  [[nodiscard]] Position position_of(const Dims& shape, const std::vector<std::int64_t>& channel,
                                     const Position& point) const;
  Site site_of(const StageName& name, const Stage& stage, Position& point);
  void store(const StageName& name, Site site, const Position& point);

  Id intercept(ValueId id, const Site& site);
  [[nodiscard]] bool is_stage(ValueId id) const;
  [[nodiscard]] bool is_looked_through(ValueId id) const;
  [[nodiscard]] bool is_read_across_wall(ValueId id, const Site& site) const;
  [[nodiscard]] Index unwrapped(const Index& index, std::int64_t period) const;
  Id read_stage(ValueId id, const Site& site);
  Id fold_channels(const Value& reduction, const Site& site);
  Id select_at_ends(const Value& extension, const Site& site);

  Position batch_;
  Position origin_;  ///< the block's point on the grid
  ValueId current_ = no_value;
  std::int64_t lead_ = 0;
  int requests_ = 0;
};

/// The channels of `shape`, in row-major order. The first `batch` of its short axes are not enumerated.
std::vector<std::vector<std::int64_t>> channels_of(const Dims& shape, int batch);

}  // namespace fusemat::plan
