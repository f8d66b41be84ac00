// The functions that dlpack_peer.py calls with the tensors of NumPy or PyTorch.

#include <fusemat/dlpack.hpp>
#include <fusemat/fusemat.hpp>

namespace fm = fusemat;

#ifdef DLPACK_MAJOR_VERSION
using Managed = DLManagedTensorVersioned;
#else
using Managed = DLManagedTensor;
#endif

namespace {

std::string last_error;

/// Exports `formula` of a float matrix on the current device. Gives null if that throws.
template <class Formula>
Managed* apply(Managed* tensor, Formula formula) {
  try {
    return fm::to_dlpack<Managed>(formula(fm::from_dlpack<float, 2>(tensor, fm::current_device())));
  } catch (const fm::Error& error) {
    last_error = error.what();
    return nullptr;
  }
}

}  // namespace

extern "C" {

bool is_versioned() { return !std::is_same_v<Managed, DLManagedTensor>; }
const char* error_message() { return last_error.c_str(); }
std::int64_t bytes_in_use() { return static_cast<std::int64_t>(fm::stats().bytes_in_use); }

Managed* same(Managed* tensor) {
  return apply(tensor, [](const auto& x) { return x; });
}
Managed* less_row_maximum(Managed* tensor) {
  return apply(tensor, [](const auto& x) { return x - max(x, fm::axis(1), fm::keep_dims); });
}
Managed* is_above_two(Managed* tensor) {
  return apply(tensor, [](const auto& x) { return x > 2; });
}
Managed* to_float16(Managed* tensor) {
  return apply(tensor, [](const auto& x) { return fm::cast<fm::float16>(x); });
}
Managed* double_in_place(Managed* tensor) {
  fm::as_span<float, 2>(tensor->dl_tensor) *= 2;
  fm::synchronize();
  return tensor;
}
}
