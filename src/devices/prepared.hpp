#pragma once

// A call to a library, as a device sees it.

#include <cstring>
#include <span>

#include "fusemat/detail/dtype.hpp"
#include "fusemat/device.hpp"

namespace fusemat::devices {

/// What may change from one run of a call to the next: a cell for each operand, then for each result, and then for the
/// workspace. A cell holds an address, which is null for a result that is left out, or the bits of a scalar.
class Arguments {
 public:
  static constexpr std::size_t cell_bytes = sizeof(detail::Bits);

  explicit Arguments(std::span<const std::byte> cells) : cells_(cells) {}

  template <class T>
  [[nodiscard]] T at(std::size_t cell) const {
    T value;
    std::memcpy(static_cast<void*>(&value), &cells_[cell * cell_bytes], sizeof value);
    return value;
  }
  [[nodiscard]] std::byte* address(std::size_t cell) const { return at<std::byte*>(cell); }
  [[nodiscard]] std::byte* workspace() const { return address(cells_.size() / cell_bytes - 1); }

 private:
  std::span<const std::byte> cells_;
};

/// A call with everything settled but its arguments. It lives as long as its plan is cached.
class Prepared {
 public:
  virtual ~Prepared() = default;

  /// The memory that a run needs for itself, which holds nothing from one run to the next.
  [[nodiscard]] virtual std::size_t workspace_bytes() const { return 0; }

  /// False if a run may wait for the device, or leave it reading the host's memory, so that no graph can hold it.
  [[nodiscard]] virtual bool can_be_captured() const { return true; }

  /// If it throws, it has not changed its operands. On the CPU it has finished when it returns, and threads may be in
  /// it together. On a GPU runs take turns, and only add work to `stream`, which may be captured into a graph.
  virtual void run(const Arguments& arguments, CUstream_st* stream) const = 0;
};

}  // namespace fusemat::devices
