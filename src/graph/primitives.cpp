// Each primitive records one node, which says what it means and is the same on every device.

#include "graph/record.hpp"

namespace fusemat::detail {
namespace {

template <class T>
Ref scalar(DType type, T value) {
  return constant(type, bits_of(value));
}

Ref with_operands(std::unique_ptr<Node>&& node, std::span<Ref> operands) {
  for (Ref& operand : operands) add_operand(*node, std::move(operand));
  return record(std::move(node));
}

/// Copies only the picks that there are, which is a fraction of the room for them.
void set_picks(Node& node, const Picks& picks) {
  Picks& own = node.attribute.emplace<Picks>();
  for (const Pick& pick : picks) own.push_back(pick);
}

bool is_identity(const Dims& source, const Dims& shape, const Picks& picks) {
  if (source != shape) return false;
  for (int axis = 0; axis < picks.size(); ++axis) {
    if (picks[axis] != Pick{axis, 0, 1}) return false;
  }
  return true;
}

}  // namespace

[[gnu::flatten]] Ref constant(DType type, const Bits& value, const Dims& shape, std::optional<Device> device) {
  auto node = make_node(Op::Const, type, shape);
  node->attribute.emplace<Bits>(value);
  node->device = device;
  return record(std::move(node));
}

Ref iota(std::int64_t count, std::optional<Device> device) {
  auto node = make_node(Op::Iota, DType::Int64, {&count, 1});
  node->device = device;
  return record(std::move(node));
}

Ref stored(DType type, const Dims& shape, Buffer buffer, Device device) {
  auto node = make_node(Op::Data, type, shape);
  node->attribute.emplace<Storage>().buffer = std::move(buffer);
  node->device = device;
  return record(std::move(node));
}

Ref foreign(DType type, const Dims& shape, const Dims& strides, Buffer memory, Device device, bool borrows) {
  auto node = make_node(Op::Data, type, shape);
  node->attribute = Storage{std::move(memory), strides, {}, {}};
  node->device = device;
  node->borrows = borrows;
  Ref data = record(std::move(node));
  // Whatever an array holds is row-major once it is stored, so one at other strides is a pending copy.
  return borrows || is_dense(shape, strides) ? data : placed(std::move(data));
}

Ref draw(Op op, DType type, const Dims& shape, std::uint64_t seed, Ref first_block, Device device, Mode mode) {
  auto node = make_node(op, type, shape, mode);
  node->device = device;
  std::array operands{scalar(DType::UInt64, seed), std::move(first_block)};
  return with_operands(std::move(node), operands);
}

[[gnu::flatten]] Ref elementwise(Op op, DType type, std::span<const std::int64_t> shape, std::span<Ref> operands,
                                 Mode mode) {
  return with_operands(make_node(op, type, shape, mode), operands);
}

Ref converted(Ref source, DType type, Mode mode) {
  if (source->type == type) return source;
  auto node = make_node(Op::Cast, type, source->shape, mode);
  return with_operands(std::move(node), {&source, 1});
}

Ref call(const UserFunction* function, std::span<const std::int64_t> shape, std::span<Ref> operands, Mode mode) {
  auto node = make_node(Op::Call, function->result, shape, mode);
  node->attribute = function;
  return with_operands(std::move(node), operands);
}

[[gnu::flatten]] Ref view(Ref source, const Dims& shape, const Picks& picks) {
  if (is_identity(source->shape, shape, picks)) return source;
  auto node = make_node(Op::View, source->type, shape);
  set_picks(*node, picks);
  return with_operands(std::move(node), {&source, 1});
}

Ref reshape(Ref source, const Dims& shape) {
  if (source->shape == shape) return source;
  auto node = make_node(Op::Reshape, source->type, shape);
  return with_operands(std::move(node), {&source, 1});
}

Ref slide(Ref source, int axis, std::int64_t length) {
  Dims shape = source->shape;
  shape[axis] -= length - 1;
  shape.push_back(length);
  if (length == 1) return reshape(std::move(source), shape);
  auto node = make_node(Op::Slide, source->type, shape);
  return with_operands(std::move(node), {&source, 1});
}

Ref extend(Op op, Ref source, int axis, std::int64_t start, std::int64_t extent, Mode mode) {
  auto node = make_node(op, source->type, replace_axis(source->shape, axis, {extent}), mode);
  Picks& picks = node->attribute.emplace<Picks>();
  for (int own = 0; own < node->shape.size(); ++own) picks.push_back({own, own == axis ? start : 0, 1});
  return with_operands(std::move(node), {&source, 1});
}

[[gnu::flatten]] Ref paste(Ref base, Ref patch, const Picks& box, PasteUse use, Mode mode) {
  if (as_node(patch).size() == 0) return base;
  auto node = make_node(Op::Paste, base->type, base->shape, mode);
  set_picks(*node, box);
  node->writes = use == PasteUse::Write;
  std::array operands{std::move(base), std::move(patch)};
  return with_operands(std::move(node), operands);
}

Ref gather(Ref source, Ref indices, int axis, const Indexing* operation, Mode mode) {
  Dims shape = indices->shape;
  for (int other = 0; other < shape.size(); ++other) {
    if (other != axis && shape[other] == 1) shape[other] = source->shape[other];
  }
  auto node = make_node(Op::Gather, source->type, shape, mode);
  node->attribute = Along{.axes = 1U << axis, .operation = operation};
  std::array operands{std::move(source), std::move(indices)};
  return with_operands(std::move(node), operands);
}

Ref check_matrices(Ref failed, const Indexing& operation, Mode mode) {
  // The node takes 0 for a sound matrix, and otherwise counts down to 1, so that the largest is the first.
  const Dims shape = failed->shape;
  const std::int64_t count = element_count(shape);
  std::array ends{scalar(DType::Int64, count), reshape(iota(count), shape)};
  Ref countdown = elementwise(Op::Subtract, DType::Int64, shape, ends, mode);
  std::array choices{std::move(failed), converted(std::move(countdown), DType::UInt32, mode),
                     constant(DType::UInt32, {})};
  Ref marks = elementwise(Op::Where, DType::UInt32, shape, choices, mode);
  auto node = make_node(Op::Check, DType::Bool, shape, mode);
  node->attribute = Along{.operation = &operation};
  return with_operands(std::move(node), {&marks, 1});
}

Ref scatter(Fold fold, const Ref& base, Ref indices, Ref values, int axis, const Indexing* operation, Mode mode,
            Ref mask) {
  auto node = make_node(Op::Scatter, base->type, base->shape, mode);
  node->attribute = Along{1U << axis, fold, operation};
  node->writes = true;
  const std::size_t count = mask ? 4 : 3;
  std::array operands{base, std::move(indices), std::move(values), std::move(mask)};
  return with_operands(std::move(node), std::span(operands).first(count));
}

Ref reduce(Fold fold, Ref source, AxisSet axes, Mode mode, Folded folded) {
  const Dims shape = folded_shape(source->shape, axes, folded);
  const std::int64_t length = folded_count(source->shape, axes);
  const DType type = finds_position(fold) ? DType::Int64 : source->type;
  if (length == 1 && !finds_position(fold)) return reshape(std::move(source), shape);
  if (length <= 1) {
    return converted(constant(DType::Bool, bits_of(multiplies(fold)), shape, source->device), type, mode.as_inner());
  }
  auto node = make_node(Op::Reduce, type, shape, mode);
  node->attribute = Along{axes, fold};
  return with_operands(std::move(node), {&source, 1});
}

Ref scan(Fold fold, Ref source, int axis, Mode mode) {
  if (source->shape[axis] == 1) return source;
  auto node = make_node(Op::Scan, source->type, source->shape, mode);
  node->attribute = Along{1U << axis, fold};
  return with_operands(std::move(node), {&source, 1});
}

Ref order(Fold fold, Ref source, int axis, Mode mode, Ref ranks) {
  const DType type = sorts_places(fold) ? DType::Int64 : source->type;
  if (source->shape[axis] == 1) return sorts_places(fold) ? constant(type, {}, source->shape, source->device) : source;
  auto node = make_node(Op::Order, type, source->shape, mode);
  node->attribute = Along{1U << axis, fold};
  const std::size_t count = ranks ? 2 : 1;
  std::array operands{std::move(source), std::move(ranks)};
  return with_operands(std::move(node), std::span(operands).first(count));
}

void mark_assigned(const Ref& node) { as_node(node).assigned.store(true, std::memory_order_relaxed); }

void set_name(const Ref& node, std::string_view name) {
  auto text = std::make_shared<const std::string>(name);
  const std::lock_guard lock(graph_mutex);
  as_node(node).name.swap(text);
}

}  // namespace fusemat::detail
