#pragma once

// A routine is a call to a library, which the planner does not look into. It runs on arrays in memory.

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "devices/backend.hpp"

namespace fusemat::routines {

using detail::Dims;
using detail::DType;

/// How an operand or a result lies in memory. Strides count elements, and may be 0 or negative.
struct Strided {
  DType type = DType::Float32;
  Dims shape, strides;
  bool is_scalar = false;  ///< a constant of rank 0, which arrives as its bits rather than an address
};

/// Whatever else tells one use of a routine from another. A plan is made for each value of these.
using Options = std::array<std::int64_t, 2>;

/// What stays the same in every run of one call.
struct Signature {
  std::vector<Strided> operands;
  /// Dense. The first is always there; a later one is left out if the program cannot read it.
  std::vector<std::optional<Strided>> results;
  Options options{};
  bool fast = false;  ///< written under FastMath
};

/// It must have static lifetime, as its address is in the keys of plans.
struct Routine {
  static constexpr int most_results = 4;

  std::string_view name;
  /// Whether it can read an operand as it lies. If not, it gets a dense copy.
  bool (*accepts)(int operand, const Strided& layout) = nullptr;
  /// Called once for each call in a plan, with the device's context current, before anything is launched.
  std::unique_ptr<devices::Prepared> (*prepare)(Device device, const Signature& signature) = nullptr;
  int results = 1;
  /// The first result starts as the first operand, whose type and shape it has, and takes its memory if that is free.
  bool overwrites = false;
};

}  // namespace fusemat::routines
