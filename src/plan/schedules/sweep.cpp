#include "plan/schedules/sweep.hpp"

#include "plan/schedules/gpu_split.hpp"
#include "plan/schedules/sweep_strip.hpp"

namespace fusemat::plan {
namespace {

bool is_worth_sweeping(const Dims& shape, const jit::Target& target) {
  const int rank = shape.size();
  return target.is_gpu() && rank >= 2 && shape[rank - 2] >= tuning::fewest_swept_rows &&
         shape[rank - 1] >= tuning::fewest_swept_columns &&
         element_count(shape) >= tuning::swept_elements * target.multiprocessors;
}

class SweepLowering {
 public:
  SweepLowering(Elements& elements, const Dims& shape, std::span<const ValueId> outputs)
      : elements_(elements), builder_(elements.builder), strip_(lay_out_strip(elements, outputs)) {
    builder_.kernel.sweep = true;
    origin_ = add_outer_axes(builder_, shape);
    builder_.kernel.axes[row_axis()].lead_in = strip_.above;
    builder_.kernel.axes[column_axis()].lead_in = strip_.left;
    builder_.kernel.axes[column_axis()].lead_out = strip_.right;
  }

  Site site_in_strip(const Dims& shape, Offset offset) {
    const int rank = shape.size();
    Position at = origin_;
    at[rank - 2] = at[rank - 2] + offset.rows;
    at[rank - 1] = at[rank - 1] + offset.columns;
    const Id guard = builder_.both(builder_.in_range(at[rank - 2], shape[rank - 2]),
                                   builder_.in_range(at[rank - 1], shape[rank - 1]));
    return {at, guard, offset};
  }

  Id neighbour(ValueId id, Offset wanted) {
    if (!strip_.offsets.contains(id)) return no_id;
    const Offset own = strip_.offsets.at(id);
    const DType type = elements_.graph[id].type;
    Id result = elements_.own_element(id, site_in_strip(elements_.graph[id].shape, own));
    for (std::int64_t row = own.rows; row > wanted.rows; --row) {
      result = builder_.add({.code = Code::Delay, .type = type, .operands = {result}, .axis = row_axis()});
    }
    if (wanted.columns == own.columns) return result;
    return builder_.add({.code = Code::Shift,
                         .type = type,
                         .operands = {result},
                         .bound = {wanted.columns - own.columns},
                         .axis = column_axis()});
  }

 private:
  [[nodiscard]] int column_axis() const { return builder_.kernel[origin_.back().terms[0].value].axis; }
  [[nodiscard]] int row_axis() const { return column_axis() - 1; }

  Elements& elements_;
  Builder& builder_;
  Strip strip_;
  Position origin_;  ///< of the stored element
};

// One warp to a block, each on a strip of its own.
void split_sweep(GpuSplit& gpu) {
  const Profile& profile = gpu.profile;
  const int last = profile.outer.front();
  Axis& columns = gpu.axis(last);
  Axis& rows = gpu.axis(last - 1);
  gpu.split.vector_axis = last;
  columns.lanes = std::min(4, gpu.full_lanes(last));
  columns.threads = warp;
  columns.lead_in = static_cast<int>(round_up(columns.lead_in, columns.lanes));
  columns.lead_out = static_cast<int>(round_up(columns.lead_out, columns.lanes));

  // Two waves of blocks. More would repeat more rows at the top of each; fewer would leave multiprocessors idle.
  const std::int64_t stored_columns = columns.tile() - columns.lead_in - columns.lead_out;
  const std::int64_t strips = std::max<std::int64_t>(1, profile.rows / rows.extent.literal / stored_columns);
  const std::int64_t bands = std::max<std::int64_t>(1, std::int64_t{32} * gpu.target.multiprocessors / strips);
  loop_over(rows, std::clamp<std::int64_t>(ceil_div(rows.extent.literal, bands), 32, 256));
  // With 18 rows of delay or fewer, 128 registers are enough. Holding the compiler to that takes heat from 1.8 ms
  // to 1.4.
  if (profile.delayed_bytes * columns.lanes <= 18 * 16) gpu.split.resident_blocks = 16;
}

}  // namespace

bool SweepBudget::take(const Value& value, const Readers& readers, int& halo, const jit::Target& target) {
  if (!readers.only_shifts || !is_worth_sweeping(value.shape, target)) return false;
  if (halo + readers.reach() > tuning::sweep_halo || delayed_rows_ + readers.rows() > tuning::sweep_rows) return false;
  halo += std::max(1, readers.reach());
  delayed_rows_ += readers.rows();
  return true;
}

void SweepSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  SweepLowering sweep(elements, shape, outputs);
  elements.neighbour = [&](ValueId id, Offset wanted) { return sweep.neighbour(id, wanted); };
  const Site site = sweep.site_in_strip(shape, {});
  for (const ValueId output : outputs) elements.store_output(output, site, shape);
  elements.neighbour = nullptr;
}

Split SweepSchedule::split(const Profile& profile, const jit::Target& target) {
  return split_for_gpu(profile, target, split_sweep);
}

}  // namespace fusemat::plan
