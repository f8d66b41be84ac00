#include "devices/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/counters.hpp"
#include "base/fork.hpp"
#include "fusemat/error.hpp"
#include "jit/target.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace fusemat::devices {
namespace {

constexpr std::size_t granule = 256;
static_assert(granule % jit::padding_bytes(jit::Dialect::Cpu) == 0);
constexpr std::size_t classes_per_doubling = 8;  // so at most an eighth of a block is waste
constexpr std::size_t largest_request = std::size_t{1} << 60;
constexpr std::size_t always_kept_bytes = std::size_t{64} << 20;

/// Sizes in granules are rounded up like floating-point numbers with four significant bits.
std::size_t class_of(std::size_t bytes) {
  const std::size_t last = (bytes - 1) / granule;
  const auto exponent = static_cast<std::size_t>(std::bit_width(last / (2 * classes_per_doubling)));
  return exponent * classes_per_doubling + (last >> exponent);
}

std::size_t bytes_of_class(std::size_t index) {
  const std::size_t exponent = std::max<std::size_t>(index / classes_per_doubling, 1) - 1;
  return ((index - exponent * classes_per_doubling + 1) << exponent) * granule;
}

/// Tells AddressSanitizer how much of a block may be touched.
void expose([[maybe_unused]] std::byte* block, [[maybe_unused]] std::size_t bytes, [[maybe_unused]] std::size_t index) {
#ifdef __SANITIZE_ADDRESS__
  bytes += -bytes % jit::padding_bytes(jit::Dialect::Cuda);  // the CPU's kernels are not instrumented
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  ASAN_POISON_MEMORY_REGION(block + bytes, bytes_of_class(index) - bytes);
#endif
}

void count_in_use(std::size_t bytes) {
  const std::int64_t now = counters.bytes_in_use += static_cast<std::int64_t>(bytes);
  std::int64_t peak = counters.peak_bytes;
  while (peak < now && !counters.peak_bytes.compare_exchange_weak(peak, now)) {
  }
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

Pool::Pool(Device device, MemorySource& source) : device_(device), source_(source) { hold_across_fork(mutex_); }

detail::Buffer Pool::allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (bytes > largest_request) refuse(bytes);
  const std::size_t index = class_of(bytes);
  std::byte* address = take_idle(index);
  if (address == nullptr) address = take_new(index);
  if (address == nullptr) refuse(bytes);
  expose(address, bytes, index);
  count_in_use(bytes);
  return {address, [this, bytes](std::byte* released) { put_back(released, bytes); }};
}

std::byte* Pool::allocate_permanent(std::size_t bytes) {
  std::byte* address = obtain(bytes);
  if (address == nullptr) refuse(bytes);
  return address;
}

std::byte* Pool::take_idle(std::size_t index) {
  const std::lock_guard lock(mutex_);
  SizeClass& sized = classes_[index];
  sized.last_used = ++clock_;
  if (sized.idle.empty()) return nullptr;
  std::byte* address = sized.idle.back();  // the likeliest to be in a cache still
  sized.idle.pop_back();
  idle_bytes_ -= bytes_of_class(index);
  busy_bytes_ += bytes_of_class(index);
  most_busy_bytes_ = std::max(most_busy_bytes_, busy_bytes_);
  return address;
}

std::byte* Pool::take_new(std::size_t index) {
  const std::size_t bytes = bytes_of_class(index);
  shrink_idle_to(idle_allowance(bytes));
  std::byte* address = obtain(bytes);
  if (address == nullptr) return nullptr;

  const std::lock_guard lock(mutex_);
  SizeClass& sized = classes_[index];
  sized.idle.reserve(std::bit_ceil(++sized.blocks));
  busy_bytes_ += bytes;
  most_busy_bytes_ = std::max(most_busy_bytes_, busy_bytes_);
  counters.bytes_reserved += static_cast<std::int64_t>(bytes);
  return address;
}

/// The pool grows to twice what the program has needed at once, which lets a loop alternate between two sets of sizes.
std::size_t Pool::idle_allowance(std::size_t new_bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t busy = busy_bytes_ + new_bytes;
  const std::size_t allowance = 2 * std::max(most_busy_bytes_, busy) - busy + always_kept_bytes;
  return std::min(allowance, source_.capacity() / 4);
}

std::byte* Pool::obtain(std::size_t bytes) {
  if (std::byte* address = source_.obtain(bytes)) return address;
  release_idle();
  return source_.obtain(bytes);
}

void Pool::put_back(std::byte* address, std::size_t bytes) noexcept {
  const std::size_t index = class_of(bytes);
  expose(address, 0, index);
  counters.bytes_in_use -= static_cast<std::int64_t>(bytes);
  const std::lock_guard lock(mutex_);
  classes_[index].idle.push_back(address);
  idle_bytes_ += bytes_of_class(index);
  busy_bytes_ -= bytes_of_class(index);
}

/// Starts with the classes that have gone unused for longest.
void Pool::shrink_idle_to(std::size_t bytes) {
  std::vector<MemorySource::Block> blocks;
  std::unique_lock lock(mutex_);
  while (idle_bytes_ > bytes) {
    const auto staleness = [](const SizeClass& sized) { return std::pair(sized.idle.empty(), sized.last_used); };
    SizeClass& sized = *std::ranges::min_element(classes_, {}, staleness);
    const auto index = static_cast<std::size_t>(&sized - classes_.data());
    const std::size_t block_bytes = bytes_of_class(index);
    for (; !sized.idle.empty() && idle_bytes_ > bytes; sized.idle.pop_back()) {
      blocks.push_back({sized.idle.back(), block_bytes});
      expose(sized.idle.back(), block_bytes, index);
      --sized.blocks;
      idle_bytes_ -= block_bytes;
      counters.bytes_reserved -= static_cast<std::int64_t>(block_bytes);
    }
  }
  lock.unlock();
  if (!blocks.empty()) source_.give_back(blocks);
}

void Pool::refuse(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  throw OutOfMemory(fmt::format(
      "{} is out of memory: cannot allocate {} bytes ({:.1f} MiB), while arrays hold {:.1f} MiB of its {:.1f} MiB",
      to_string(device_), bytes, mebibytes(bytes), mebibytes(busy_bytes_), mebibytes(source_.capacity())));
}

}  // namespace fusemat::devices
