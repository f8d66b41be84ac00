// Reading past the ends of an axis: `pad` and `roll`.

#include "fusemat/detail/ops/arrange.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

Dims padded_shape(const Dims& shape, const Margins& margins) {
  Dims padded = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    for (const std::int64_t width : {margins.before[axis], margins.after[axis]}) {
      if (width < 0 || width > max_elements) fail<ValueError>("pad", "the width {} is not between 0 and 2^48", width);
      padded[axis] += width;
    }
  }
  require_valid(padded, "pad");
  return padded;
}

/// `positions`, which lie within `overshoot` of an axis of this extent, brought onto it. Only a wide margin divides.
Ref fold_back(Ref positions, std::int64_t extent, std::int64_t overshoot, pad_mode mode) {
  const std::int64_t last = extent - 1;
  if (mode == pad_mode::edge || extent == 1) return step(Op::Minimum, step(Op::Maximum, std::move(positions), 0), last);
  if (mode == pad_mode::wrap) {
    if (overshoot > extent) return step(Op::Mod, std::move(positions), extent);
    Ref not_past_end = step(Op::Where, step(Op::Greater, positions, last), positions - extent, positions);
    return step(Op::Where, step(Op::Less, positions, 0), positions + extent, std::move(not_past_end));
  }
  Ref mirrored = overshoot > last ? step(Op::Mod, std::move(positions), 2 * last) : step(Op::Abs, std::move(positions));
  return last - step(Op::Abs, last - std::move(mirrored));
}

}  // namespace

Ref pad(Ref source, const Margins& margins, const Number& value) {
  const Dims shape = padded_shape(source->shape, margins);
  Ref background = constant(source->type, to_bits(value, source->type, "pad"), shape, source->device);
  if (shape == source->shape) return source;
  if (element_count(source->shape) == 0) return background;
  Picks box = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) box[axis].start = margins.before[axis];
  return paste(std::move(background), std::move(source), box, PasteUse::Build, current_mode());
}

Ref pad(Ref source, const Margins& margins, pad_mode mode) {
  const Dims original = source->shape;
  const Dims shape = padded_shape(original, margins);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == original[axis]) continue;
    if (original[axis] == 0)
      fail<ShapeError>("pad", "axis {} of the shape {} has no elements to repeat", axis, shape_text(original));
    Ref indices = fold_back(positions_along(axis, shape.size(), shape[axis]) - margins.before[axis], original[axis],
                            std::max(margins.before[axis], margins.after[axis]), mode);
    const bool last = replace_axis(source->shape, axis, {shape[axis]}) == shape;
    source = gather(std::move(source), std::move(indices), axis, nullptr, last ? current_mode() : inner_mode());
  }
  return source;
}

Ref roll(Ref source, std::int64_t shift, AxisOrFlat axis) {
  const Dims shape = source->shape;
  const int along = axis_or_flatten(source, axis, "roll");
  if (element_count(shape) == 0) return reshape(std::move(source), shape);

  const std::int64_t extent = source->shape[along];
  const std::int64_t forward = (shift % extent + extent) % extent;
  const Ref from = positions_along(along, source->shape.size(), extent) - forward;
  Ref indices = step(Op::Where, step(Op::Less, from, 0), from + extent, from);
  return reshape(gather(std::move(source), std::move(indices), along, nullptr, current_mode()), shape);
}

}  // namespace fusemat::detail::ops
