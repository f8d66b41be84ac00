#include "ops/steps.hpp"

#include "fusemat/detail/evaluate.hpp"

namespace fusemat::detail::ops {

Ref step_in(Mode mode, Op op, std::span<Term> terms) {
  constexpr std::size_t max_arity = 3;
  std::array<OperandType, max_arity> types{};
  for (std::size_t k = 0; k < terms.size(); ++k) {
    types.at(k) = terms[k].node ? OperandType{terms[k].node->type, false} : OperandType{terms[k].number.type, true};
  }
  const Signature found = signature(op, std::span(types).first(terms.size()));
  const Operation operation{op, found.compute, found.result, mode};

  std::array<Ref, max_arity> operands;
  Dims shape;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    operands.at(k) = terms[k].node ? std::move(terms[k].node) : scalar_operand(operation, k, terms[k].number);
    shape = broadcast_shapes(shape, operands.at(k)->shape, row(op).name);
  }
  return apply(operation, shape, std::span(operands).first(terms.size()));
}

Ref chosen(Ref condition, Ref a, Ref b) {
  const DType type = a->type;
  const Dims shape = broadcast_shapes(condition->shape, broadcast_shapes(a->shape, b->shape, "where"), "where");
  std::array operands{std::move(condition), std::move(a), std::move(b)};
  return elementwise(Op::Where, type, shape, operands, current_mode());
}

Ref flattened(Ref value) {
  const Dims shape{element_count(value->shape)};
  return reshape(std::move(value), shape);
}

Ref uniform_like(const Ref& neighbour, DType type, const Dims& shape, const Number& value) {
  return constant(type, to_bits(value, type, "fill"), shape, neighbour->device);
}

DType unsigned_type_for(std::int64_t largest) {
  DType type = DType::UInt8;
  while (!fits(largest, type)) type = integer_type(false, 2 * static_cast<std::size_t>(size_of(type)));
  return type;
}

Ref unfilled(DType type, const Dims& shape, Device device) {
  return stored(type, shape, allocate(device, static_cast<std::size_t>(element_count(shape) * size_of(type))), device);
}

Picks whole_axes(int rank) {
  Picks picks;
  for (int axis = 0; axis < rank; ++axis) picks.push_back({.axis = axis});
  return picks;
}

Ref slice_of(Ref source, int axis, std::int64_t start, std::int64_t count) {
  const Dims shape = replace_axis(source->shape, axis, {count});
  Picks picks = whole_axes(shape.size());
  picks[axis].start = start;
  return view(std::move(source), shape, picks);
}

Ref rolled(Ref source, std::int64_t shift, int axis, Mode mode) {
  if (element_count(source->shape) == 0) return source;
  const std::int64_t extent = source->shape[axis];
  const std::int64_t start = (extent - shift % extent) % extent;
  return start == 0 ? source : extend(Op::Wrap, std::move(source), axis, start, extent, mode);
}

Ref padded_with_zeros(Ref source, int axis, std::int64_t before, std::int64_t after) {
  const Dims none = Dims::filled(source->shape.size(), 0);
  if (before + after == 0) return source;
  return padded_with_zeros(std::move(source), {replace_axis(none, axis, {before}), replace_axis(none, axis, {after})});
}

Ref with_rank(Ref source, int rank) {
  Dims shape = Dims::filled(rank - source->shape.size(), 1);
  for (const std::int64_t extent : source->shape) shape.push_back(extent);
  return reshape(std::move(source), shape);
}

Ref positions_along(int axis, int rank, std::int64_t count, std::optional<Device> device) {
  if (rank == 1) return iota(count, device);
  return view(iota(count, device), replace_axis(Dims::filled(rank, 1), axis, {count}), {Pick{.axis = axis}});
}

int axis_or_flatten(Ref& source, std::optional<std::int64_t> axis, std::string_view what) {
  if (axis) return checked_axis(*axis, source->shape, what);
  source = flattened(std::move(source));
  return 0;
}

}  // namespace fusemat::detail::ops
