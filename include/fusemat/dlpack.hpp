#pragma once

// Arrays to and from PyTorch, CuPy, JAX, NumPy and whatever else speaks DLPack, with no copy.
// Needs dlpack.h 0.6 or later.

#include <dlpack/dlpack.h>

#include <memory>
#include <optional>
#include <string>

#include "fusemat/array.hpp"
#include "fusemat/detail/fmt.hpp"
#include "fusemat/detail/lend.hpp"

namespace fusemat {
namespace detail::dlpack {

/// `DLManagedTensor`, or from DLPack 1.0 on `DLManagedTensorVersioned`.
template <class M>
concept Managed = std::same_as<decltype(M::dl_tensor), DLTensor>;

inline constexpr std::uint8_t bool_code = 6;  // kDLBool, which dlpack.h names from 0.8 on

constexpr DLDataType encode(DType type) {
  const auto with_code = [type](int code) {
    return DLDataType{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
  };
  switch (kind_of(type)) {
    case Kind::Bool: return with_code(bool_code);
    case Kind::Unsigned: return with_code(kDLUInt);
    case Kind::Signed: return with_code(kDLInt);
    case Kind::Complex: return with_code(kDLComplex);
    default: return with_code(type == DType::BFloat16 ? kDLBfloat : kDLFloat);
  }
}

constexpr bool is_type(DLDataType found, DType type) {
  return found.code == encode(type).code && found.bits == encode(type).bits && found.lanes == 1;
}

inline std::string name_of(DLDataType found) {
  for (const DTypeRow& entry : dtype_table) {
    if (is_type(found, entry.type)) return std::string(entry.name);
  }
  return fmt::format("DLPack type {} (bits: {}, lanes: {})", found.code, found.bits, found.lanes);
}

inline Device device_of(DLDevice found, std::optional<Device> wanted, std::string_view what) {
  std::optional<Device> device;
  if (found.device_type == kDLCPU || found.device_type == kDLCUDAHost) device = Device::cpu();
  if (found.device_type == kDLCUDA || found.device_type == kDLCUDAManaged) device = Device::cuda(found.device_id);
  if (!device || (wanted && device != wanted)) {
    const std::string name =
        device ? to_string(*device) : fmt::format("a device of DLPack type {}", static_cast<int>(found.device_type));
    throw DeviceError(
        fmt::format("{}: the tensor is on {}, not on {}", what, name, wanted ? to_string(*wanted) : "cpu or cuda"));
  }
  const UseDevice must_exist{*device};
  return *device;
}

/// The memory of `tensor`, with no claim on its lifetime. Throws unless it has this type, rank and device.
inline ops::Layout layout_of(const DLTensor& tensor, DType type, int rank, std::optional<Device> wanted,
                             std::string_view what) {
  if (!is_type(tensor.dtype, type)) {
    throw ValueError(fmt::format("{}: the tensor holds {}, not {}", what, name_of(tensor.dtype), row(type).name));
  }
  if (tensor.ndim != rank) throw ShapeError(fmt::format("{}: the tensor has rank {}, not {}", what, tensor.ndim, rank));
  if (rank > 0 && tensor.shape == nullptr) throw ValueError(fmt::format("{}: the tensor's shape is null", what));

  const Dims shape(tensor.shape, tensor.shape + rank);
  const Dims strides =
      tensor.strides != nullptr ? Dims(tensor.strides, tensor.strides + rank) : ops::dense_strides(shape);
  const std::byte* first = tensor.data != nullptr ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  return {type, shape, strides, unowned(first), device_of(tensor.device, wanted, what)};
}

template <Managed M>
Ref take_over(M* tensor, DType type, int rank, std::optional<Device> wanted) {
  if (tensor == nullptr) throw ValueError("from_dlpack: the tensor is null");
  std::shared_ptr<M> owner(tensor, [](M* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
#ifdef DLPACK_MAJOR_VERSION
  if constexpr (std::same_as<M, DLManagedTensorVersioned>) {
    if (tensor->version.major != DLPACK_MAJOR_VERSION) {
      throw ValueError(
          fmt::format("from_dlpack: the tensor is of DLPack {}, not {}", tensor->version.major, DLPACK_MAJOR_VERSION));
    }
  }
#endif
  ops::Layout layout = layout_of(tensor->dl_tensor, type, rank, wanted, "from_dlpack");
  layout.memory = held_until_idle(layout.memory.get(), layout.device, std::move(owner));
  return ops::adopt(layout, "from_dlpack");
}

/// A tensor, and all that it points to.
template <Managed M>
struct Export {
  Dims shape;
  Dims strides;
  Buffer memory;
  M tensor{};
};

template <Managed M>
M* hand_out(Ref node) {
  const DType type = node->type;
  const Dims shape = node->shape;
  const Device device = detail::device_of(node);
  auto* held = new Export<M>{shape, row_major_strides(shape), finished_buffer(std::move(node))};

  M& tensor = held->tensor;
  tensor.dl_tensor.data = held->memory.get();
  tensor.dl_tensor.device = {device.is_cuda() ? kDLCUDA : kDLCPU, device.index};
  tensor.dl_tensor.ndim = shape.size();
  tensor.dl_tensor.dtype = encode(type);
  tensor.dl_tensor.shape = held->shape.begin();
  tensor.dl_tensor.strides = held->strides.begin();
  tensor.manager_ctx = held;
  tensor.deleter = [](M* self) { delete static_cast<Export<M>*>(self->manager_ctx); };
#ifdef DLPACK_MAJOR_VERSION
  if constexpr (std::same_as<M, DLManagedTensorVersioned>) {
    tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    tensor.flags = DLPACK_FLAG_BITMASK_READ_ONLY;  // arrays may share this memory
  }
#endif
  return &tensor;
}

}  // namespace detail::dlpack

/// Takes `tensor` over as an array, which never writes to its memory; nor may the producer, while anything still needs
/// it. The deleter is called once, even if this throws. If `device` is given, the tensor must be there.
template <Element T, int Rank, detail::dlpack::Managed M>
[[nodiscard]] Array<T, Rank> from_dlpack(M* tensor, std::optional<Device> device = {}) {
  return Array<T, Rank>(detail::dlpack::take_over(tensor, detail::dtype_of<T>, Rank, device));
}

/// Borrows the memory of `tensor`, to read or, unless `T` is const, to write.
template <class T, int Rank>
[[nodiscard]] const Span<T, Rank> as_span(const DLTensor& tensor, std::optional<Device> device = {}) {
  constexpr detail::DType type = detail::dtype_of<std::remove_const_t<T>>;
  return Span<T, Rank>(detail::dlpack::layout_of(tensor, type, Rank, device, "as_span"));
}

/// Evaluates `expression`, waits for it, and shares its memory until the consumer calls the deleter.
template <detail::dlpack::Managed M = DLManagedTensor, Expression E>
[[nodiscard]] M* to_dlpack(E&& expression) {
  return detail::dlpack::hand_out<M>(detail::node_of(std::forward<E>(expression)));
}

}  // namespace fusemat
