#include "dry_device.hpp"

#include <bit>

#include "base/rounding.hpp"

namespace costs {

DryDevice& DryDevice::instance() {
  static auto& immortal = *new DryDevice;
  return immortal;
}

bool DryDevice::plan_for(std::string_view name) {
  if (name == "h100") target_ = fusemat::jit::reference_gpu;
  return name == "h100" || name == "cpu";
}

fusemat::detail::Buffer DryDevice::allocate(std::size_t bytes) {
  const auto size = static_cast<std::int64_t>(bytes);
  bytes_in_use += size;
  peak_bytes = std::max(peak_bytes, bytes_in_use);
  auto* const address = std::bit_cast<std::byte*>(next_address_);
  next_address_ += fusemat::round_up(size, 256);
  return {address, [this, size](std::byte* /*never touched*/) { bytes_in_use -= size; }};
}

}  // namespace costs

extern "C" fusemat::devices::Backend* __wrap__ZN7fusemat7devices3cpu13start_backendEv() {
  return &costs::DryDevice::instance();
}
