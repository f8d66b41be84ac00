// Getting values into and out of arrays.

#include "devices/deferred_check.hpp"
#include "graph/record.hpp"
#include "runtime/evaluate.hpp"

namespace fusemat::detail {
namespace {

Ref evaluated(Ref node) {
  evaluate({&node, 1});
  return node;
}

/// Row-major elements in a stored node.
struct Region {
  Ref owner;
  const std::byte* first;
};

/// Finds an array, or a row or element of one, that is already in memory, so that reading it launches nothing.
std::optional<Region> find_in_memory(const Ref& ref) {
  const std::lock_guard lock(graph_mutex);
  const Ref* viewed = &ref;
  while (as_node(*viewed).op == Op::Reshape) viewed = as_node(*viewed).operands.data();
  const Node& node = as_node(*viewed);
  const Ref& owner = node.op == Op::View ? node.operands[0] : *viewed;
  const Node& source = as_node(owner);
  if (!source.is_stored() || source.claimed) return {};

  Dims strides = source.strides();
  std::int64_t offset = 0;
  if (const auto* picks = std::get_if<Picks>(&node.attribute)) {
    const Dims source_strides = std::exchange(strides, Dims::filled(node.shape.size(), 0));
    for (int axis = 0; axis < picks->size(); ++axis) {
      const Pick& pick = (*picks)[axis];
      offset += pick.start * source_strides[axis];
      if (pick.axis >= 0) strides[pick.axis] += pick.step * source_strides[axis];
    }
  }
  if (!is_dense(node.shape, strides)) return {};
  return Region{owner, source.storage().buffer.get() + offset * size_of(source.type)};
}

/// A stored node, in the library's own memory unless it is dense and does not borrow.
Ref in_memory(const Ref& node) { return evaluated(node->borrows || !node->device ? snapshot(node) : node); }

void hand_to_span(const Ref& stored) {
  devices::DeferredChecks& behind = devices::checks_behind_spans();
  behind = devices::DeferredCheck::merge(behind, devices::DeferredCheck::after_write(as_node(stored).storage().checks));
}

}  // namespace

Buffer allocate(Device device, std::size_t bytes) { return devices::backend(device).allocate(bytes); }

Ref upload(DType type, const Dims& shape, const void* elements, Device device) {
  const auto bytes = static_cast<std::size_t>(element_count(shape) * size_of(type));
  Buffer buffer = allocate(device, bytes);
  if (bytes > 0) devices::backend(device).upload(buffer.get(), elements, bytes);
  return stored(type, shape, std::move(buffer), device);
}

Ref detach(Ref node) {
  if (node && node->borrows && node->loop_depth == 0) return evaluated(snapshot(std::move(node)));
  return node;
}

void download(const Ref& node, void* elements) {
  if (as_node(node).size() == 0) return;
  std::optional<Region> region = find_in_memory(node);
  if (!region) {
    const Ref stored = in_memory(node);
    region = {stored, as_node(stored).storage().buffer.get()};
  }
  devices::backend(device_of(region->owner)).download(elements, region->first, as_node(node).bytes());
  devices::DeferredCheck::verify(as_node(region->owner).storage().checks);
}

void synchronize(std::span<const Ref> roots) {
  evaluate(roots);
  devices::wait_for_all_devices();
  devices::DeferredCheck::verify(std::exchange(devices::checks_behind_spans(), nullptr));
  for (const Ref& root : roots) {
    if (root && root->device) devices::DeferredCheck::verify(as_node(root).storage().checks);
  }
}

void write_through(const Ref& destination, Ref value, Mode mode) {
  Picks whole;
  for (int axis = 0; axis < destination->shape.size(); ++axis) whole.push_back({axis, 0, 1});
  auto node = make_node(Op::Paste, destination->type, destination->shape, mode);
  node->attribute = whole;
  node->writes = node->through = true;
  add_operand(*node, Ref(destination));
  add_operand(*node, std::move(value));
  node->borrows = false;  // it runs now, and no window lists it
  const Ref write(node.release());

  bool overlaps = false;
  runtime::with_tape({{&write, 1}}, [&](const plan::Tape& tape) { overlaps = tape.overlaps_destination(); });
  if (overlaps) {
    Ref& patch = as_node(write).operands[1];
    patch = evaluated(snapshot(std::move(patch)));
  }
  hand_to_span(evaluated(write));
}

Buffer buffer_of(const Ref& node) {
  const Ref stored = in_memory(node);
  hand_to_span(stored);
  return as_node(stored).storage().buffer;
}

std::byte* unshare(Handle& array) {
  evaluate({&array.ref(), 1});
  const Storage& storage = as_node(array.ref()).storage();
  if (array.ref()->owners > 1 || storage.buffer.use_count() > 1 || storage.foreign_strides) {
    array = Handle(evaluated(snapshot(array.ref())));
  }
  devices::DeferredChecks& checks = std::get<Storage>(as_node(array.ref()).attribute).checks;
  checks = devices::DeferredCheck::after_write(checks);
  return buffer_of(array.ref()).get();
}

Ref to_device(Ref node, Device device) {
  if (node->device == device) return detach(std::move(node));
  const auto bytes = static_cast<std::size_t>(as_node(node).bytes());
  if (node->device == Device::cpu()) {
    const Ref stored = in_memory(node);
    devices::DeferredCheck::verify(as_node(stored).storage().checks);
    return upload(node->type, node->shape, as_node(stored).storage().buffer.get(), device);
  }
  Buffer host = allocate(Device::cpu(), bytes);
  download(node, host.get());
  return device.is_cuda() ? upload(node->type, node->shape, host.get(), device)
                          : stored(node->type, node->shape, std::move(host), device);
}

}  // namespace fusemat::detail
