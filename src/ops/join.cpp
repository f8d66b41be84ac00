// `concatenate` and `stack`.

#include "fusemat/detail/ops/arrange.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

const Dims& first_shape(const std::vector<Ref>& parts, std::string_view what) {
  if (parts.empty()) fail<ValueError>(what, "there must be at least one array");
  return parts.front()->shape;
}

Ref join(std::vector<Ref> parts, DType type, int axis, std::string_view what) {
  const Dims first = parts.front()->shape;
  Dims shape = replace_axis(first, axis, {0});
  for (const Ref& part : parts) {
    if (replace_axis(part->shape, axis, {first[axis]}) != first) {
      fail<ShapeError>(what, "the shapes {} and {} differ off axis {}", shape_text(first), shape_text(part->shape),
                       axis);
    }
    shape[axis] += part->shape[axis];
    require_valid(shape, what);
  }

  Ref whole = uniform_like(parts.front(), type, shape, false);
  std::erase_if(parts, [](const Ref& part) { return element_count(part->shape) == 0; });
  if (parts.size() == 1) return cast_to(std::move(parts.front()), type, current_mode());

  Picks box = whole_axes(shape.size());
  for (Ref& part : parts) {
    const std::int64_t extent = part->shape[axis];
    const Mode mode = &part == &parts.back() ? current_mode() : inner_mode();
    whole = paste(std::move(whole), cast_to(std::move(part), type), box, PasteUse::Build, mode);
    box[axis].start += extent;
  }
  return whole;
}

}  // namespace

Ref concatenate(std::vector<Ref> parts, DType type, std::int64_t axis) {
  const int along = checked_axis(axis, first_shape(parts, "concatenate"), "concatenate");
  return join(std::move(parts), type, along, "concatenate");
}

Ref stack(std::vector<Ref> parts, DType type, std::int64_t axis) {
  const Dims shape = first_shape(parts, "stack");
  const std::int64_t rank = shape.size() + 1;
  if (axis < -rank || axis >= rank)
    fail<ShapeError>("stack", "axis {} is out of range for parts of the shape {}", axis, shape_text(shape));
  const int along = static_cast<int>(axis < 0 ? axis + rank : axis);

  Dims layer = shape;
  layer.push_back(1);
  std::rotate(layer.begin() + along, layer.end() - 1, layer.end());
  for (Ref& part : parts) {
    if (part->shape != shape)
      fail<ShapeError>("stack", "the shapes {} and {} differ", shape_text(shape), shape_text(part->shape));
    part = reshape(std::move(part), layer);
  }
  return join(std::move(parts), type, along, "stack");
}

}  // namespace fusemat::detail::ops
