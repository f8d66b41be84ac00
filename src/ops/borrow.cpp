// Spans.

#include <bit>
#include <cstdlib>

#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

/// How many elements lie between the ends of an axis.
WideInteger reach_of(std::int64_t extent, std::int64_t stride) {
  return (stride < 0 ? -WideInteger{stride} : WideInteger{stride}) * (extent - 1);
}

/// True if each axis steps over all the finer ones, as those of any slice or transpose of dense memory do.
bool has_distinct_elements(const Layout& layout) {
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] == 1) continue;
    const std::int64_t stride = std::abs(layout.strides[axis]);
    WideInteger finer = 0;
    for (int other = 0; other < layout.shape.size(); ++other) {
      if (other == axis || layout.shape[other] == 1 || std::abs(layout.strides[other]) > stride) continue;
      finer += reach_of(layout.shape[other], layout.strides[other]);
    }
    if (stride <= finer) return false;
  }
  return true;
}

void require_writable(const Layout& layout, std::string_view what) {
  if (element_count(layout.shape) > 0 && !has_distinct_elements(layout)) {
    fail<ValueError>(what, "cannot write to a span whose axes overlap: the shape {} with the strides {}",
                     shape_text(layout.shape), shape_text(layout.strides));
  }
}

void require_usable_memory(const Layout& layout, std::string_view what) {
  require_valid(layout.shape, what);
  if (element_count(layout.shape) == 0) return;
  if (layout.memory.get() == nullptr)
    fail<ValueError>(what, "the pointer is null, for the shape {}", shape_text(layout.shape));

  // A GPU loads a complex number whole. C++ aligns one only to its parts, so host memory is held to no more than that.
  const auto alignment =
      static_cast<std::uintptr_t>(size_of(layout.device.is_cuda() ? layout.type : real_type(layout.type)));
  if (std::bit_cast<std::uintptr_t>(layout.memory.get()) % alignment != 0) {
    fail<ValueError>(what, "the pointer {} is not aligned to the {} bytes that {} needs", fmt::ptr(layout.memory.get()),
                     alignment, row(layout.type).name);
  }

  WideInteger reach = 0;
  for (int axis = 0; axis < layout.shape.size(); ++axis) reach += reach_of(layout.shape[axis], layout.strides[axis]);
  if (reach >= max_elements) {
    fail<ValueError>(what, "the strides {} of the shape {} reach past the limit of 2^48 elements",
                     shape_text(layout.strides), shape_text(layout.shape));
  }
}

/// The strides, less those that are never used and so may be anything.
Dims used_strides(const Layout& layout) {
  Dims strides = row_major_strides(layout.shape);
  if (element_count(layout.shape) == 0) return strides;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (layout.shape[axis] > 1) strides[axis] = layout.strides[axis];
  }
  return strides;
}

}  // namespace

Dims dense_strides(const Dims& shape) {
  require_valid(shape, "span");
  return row_major_strides(shape);
}

Dims pitched_strides(const Dims& shape, DType type, std::int64_t pitch) {
  require_valid(shape, "span");
  const int last = shape.size() - 1;
  if (pitch % size_of(type) != 0 || pitch / size_of(type) < shape[last]) {
    fail<ValueError>("span",
                     "a pitch of {} bytes is not a whole number of {} elements that holds a row of the shape {}", pitch,
                     row(type).name, shape_text(shape));
  }
  return dense_strides(replace_axis(shape, last, {pitch / size_of(type)}));
}

Ref borrow(const Layout& layout) {
  require_usable_memory(layout, "span");
  return foreign(layout.type, layout.shape, used_strides(layout), layout.memory, layout.device, true);
}

Ref adopt(const Layout& layout, std::string_view what) {
  require_usable_memory(layout, what);
  return foreign(layout.type, layout.shape, used_strides(layout), layout.memory, layout.device, false);
}

Layout subscript(const Layout& layout, std::span<const Subscript> subscripts) {
  const Footprint part = footprint(select(layout.shape, subscripts), layout.strides);
  const Buffer first(layout.memory, layout.memory.get() + part.first * size_of(layout.type));
  return {layout.type, part.shape, part.strides, first, layout.device};
}

Footprint footprint(const Layout& layout, std::string_view what) {
  require_writable(layout, what);
  return {nullptr, std::bit_cast<std::intptr_t>(layout.memory.get()) / size_of(layout.type), layout.shape,
          layout.strides};
}

void assign_through(const Layout& layout, Ref value, std::string_view what) {
  value = broadcast_to(std::move(value), layout.shape, what);
  require_writable(layout, what);
  if (element_count(layout.shape) > 0) write_through(borrow(layout), std::move(value), current_mode());
}

Device span_device() {
  const Device current = current_device();
  if (current.is_cuda()) return current;
  if (cuda_device_count() == 0) {
    fail<DeviceError>("device_span",
                      "there is no CUDA device; write host_span, or span_on(device, ...) for either kind");
  }
  return Device::cuda();
}

}  // namespace fusemat::detail::ops
