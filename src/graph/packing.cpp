#include "graph/packing.hpp"

#include "base/rounding.hpp"
#include "graph/record.hpp"

namespace fusemat::detail {
namespace {

/// The memory of `whole` from its element `first` on, with the index checks behind it.
Ref in_memory_of(const Ref& whole, std::int64_t first, DType type, const Dims& shape) {
  auto node = make_node(Op::Data, type, shape);
  Buffer& buffer = node->attribute.emplace<Storage>(as_node(whole).storage()).buffer;
  buffer = Buffer(buffer, buffer.get() + first * size_of(whole->type));
  node->device = whole->device;
  return record(std::move(node));
}

}  // namespace

Ref packing(Ref rows, Ref flags, Device device) {
  const Dims shape{round_up(element_count(rows->shape), count_room) + count_room};
  auto node = make_node(Op::Scan, rows->type, shape, Mode{}.as_inner());
  node->attribute = Along{1U, Fold::Replace};
  node->device = device;
  add_operand(*node, std::move(rows));
  add_operand(*node, std::move(flags));
  node->borrows = false;
  return Ref(node.release());  // no window may run it later
}

Ref count_in(const Ref& packing) { return in_memory_of(packing, packing->shape[0] - count_room, DType::Int32, {}); }

Ref front_of(const Ref& packing, const Dims& shape) { return in_memory_of(packing, 0, packing->type, shape); }

}  // namespace fusemat::detail
