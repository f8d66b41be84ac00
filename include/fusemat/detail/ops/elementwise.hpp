#pragma once

// `ops` is the untyped side of the public functions: it checks shapes and values, and composes the graph's primitives.
// Types and ranks have been checked by its callers. A parameter called `what` names the operation in errors.

#include <array>
#include <span>
#include <string_view>

#include "fusemat/detail/element.hpp"
#include "fusemat/detail/graph.hpp"
#include "fusemat/shape.hpp"

namespace fusemat::detail::ops {

/// The scalar exponents for which `pow` becomes something cheaper and exact.
enum class Power : std::uint8_t { General, Reciprocal, One, Root, Same, Square, Cube };

Power power_for(const Number& exponent);

/// An element-wise operation as it was written, less its operands.
struct Operation {
  Op op;
  DType compute;
  DType result;
  Mode mode;
  bool check_finite = false;
  Power power = Power::General;
  const UserFunction* function = nullptr;
  std::uint64_t serial = 0;          ///< which only copies of one formula share
  const char* written_as = nullptr;  ///< the name in errors, if it is not that of `op`
};

/// `op`, bound to the scopes that this thread is in.
Operation operation_here(Op op, DType compute, DType result);

/// Broadcasts the shapes of the operands into `result`, which has the largest of their ranks.
void broadcast_operands(const Operation& operation, std::span<const Extents> operands, std::span<std::int64_t> result);

/// Likewise. Most operations are on scalars and on arrays of one shape, which this finds in a few instructions.
template <int Rank, std::size_t Count>
Shape<Rank> result_shape(const Operation& operation, const std::array<Extents, Count>& operands) {
  Shape<Rank> shape{};
  bool is_first = true;
  bool are_alike = true;
  for (const Extents operand : operands) {
    if (operand.empty()) continue;
    are_alike = are_alike && operand.size() == Rank;
    for (std::size_t axis = 0; axis != shape.size() && are_alike; ++axis) {
      if (is_first) shape[axis] = operand[axis];
      are_alike = shape[axis] == operand[axis];
    }
    is_first = false;
  }
  if (!are_alike) broadcast_operands(operation, operands, shape);
  return shape;
}

/// A C++ scalar as the operand at `position`.
Ref scalar_operand(const Operation& operation, std::size_t position, const Number& value);

/// Records `operation`, moving from `operands`, which broadcast to `shape`.
Ref apply(const Operation& operation, Extents shape, std::span<Ref> operands);

/// As `apply`, but also runs it, and throws FloatingPointError if it makes a NaN or an infinity.
Ref apply_checked(const Operation& operation, Extents shape, std::span<Ref> operands);

/// `value` as an element of `type`. Throws ValueError for an integer that does not fit.
Bits to_bits(const Number& value, DType type, std::string_view what);

Ref scalar(const Number& value, DType type, std::string_view what);

/// The conversion that an assignment makes.
Ref convert(Ref value, DType type);

}  // namespace fusemat::detail::ops
