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

Op op_for(pad_mode mode) {
  switch (mode) {
    case pad_mode::edge: return Op::Clamp;
    case pad_mode::wrap: return Op::Wrap;
    case pad_mode::reflect: return Op::Mirror;
    default: return Op::Symmetric;
  }
}

Ref surrounded(Ref source, const Margins& margins, const Number& value, Mode mode) {
  const Dims shape = padded_shape(source->shape, margins);
  Ref background = constant(source->type, to_bits(value, source->type, "pad"), shape, source->device);
  if (shape == source->shape) return source;
  if (element_count(source->shape) == 0) return background;
  Picks box = whole_axes(shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) box[axis].start = margins.before[axis];
  return paste(std::move(background), std::move(source), box, PasteUse::Build, mode);
}

}  // namespace

Ref padded_with_zeros(Ref source, const Margins& margins) {
  return surrounded(std::move(source), margins, false, inner_mode());
}

Ref pad(Ref source, const Margins& margins, const Number& value) {
  return surrounded(std::move(source), margins, value, current_mode());
}

Ref pad(Ref source, const Margins& margins, pad_mode mode) {
  const Dims original = source->shape;
  const Dims shape = padded_shape(original, margins);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == original[axis]) continue;
    if (original[axis] == 0)
      fail<ShapeError>("pad", "axis {} of the shape {} has no elements to repeat", axis, shape_text(original));
    const bool last = replace_axis(source->shape, axis, {shape[axis]}) == shape;
    source = extend(op_for(mode), std::move(source), axis, -margins.before[axis], shape[axis],
                    last ? current_mode() : inner_mode());
  }
  return source;
}

Ref roll(Ref source, std::int64_t shift, AxisOrFlat axis) {
  const Dims shape = source->shape;
  const int along = axis_or_flatten(source, axis, "roll");
  return reshape(rolled(std::move(source), shift, along, current_mode()), shape);
}

Ref roll_axes(Ref source, const Dims& shifts, const Dims& axes) {
  for (int k = 0; k < axes.size(); ++k) {
    const int along = checked_axis(axes[k], source->shape, "roll");
    source = rolled(std::move(source), shifts[k], along, k == axes.size() - 1 ? current_mode() : inner_mode());
  }
  return source;
}

}  // namespace fusemat::detail::ops
