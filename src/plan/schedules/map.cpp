#include "plan/schedules/map.hpp"

#include "plan/schedules/cpu_split.hpp"
#include "plan/schedules/gpu_split.hpp"

namespace fusemat::plan {

MapSchedule::MapSchedule(const Dims& shape) {
  for (const std::int64_t extent : shape) {
    if (extent != 1) extents.push_back(extent);
  }
}

void MapSchedule::lower(Elements& elements, std::span<const ValueId> outputs) const {
  const Site site{add_outer_axes(elements.builder, extents)};
  for (const ValueId output : outputs) elements.store_output(output, site, extents);
}

Split MapSchedule::split(const Profile& profile, const jit::Target& target) {
  return target.is_gpu() ? split_for_gpu(profile, target, split_on_gpu) : split_for_cpu(profile, split_on_cpu);
}

}  // namespace fusemat::plan
