#pragma once

// Vectors of any element type, chosen at run time, so that one loop can test an operation on every type.

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "fusemat/detail/graph.hpp"

namespace columns {

using fusemat::detail::DType;
using fusemat::detail::Kind;
using fusemat::detail::Op;
using fusemat::detail::Ref;

/// Holds a value of any real element type exactly.
using Real = long double;
using Value = std::complex<Real>;
using Values = std::vector<Value>;

/// Every element type, or those of some kinds.
std::vector<DType> types_of(const std::vector<Kind>& kinds = {});

DType real_type_of(DType type);

/// The least and greatest finite values of a real type.
Real lowest(DType type);
Real highest(DType type);

/// `value` in `type`, by the rules of `cast`.
Value rounded(Value value, DType type);

/// Values that find faults: zeros, the limits of the type, ties for rounding, and infinities and NaN if it has them.
Values edge_values(DType type);

/// Every pair of `values`, as two lists.
std::pair<Values, Values> pairs_of(const Values& values);

/// How many steps apart two values of a real type are; enormous if only one is NaN or their signs differ.
Real ulps_between(Real a, Real b, DType type);

/// Equal in both parts, where NaN matches NaN and -0 does not match 0.
bool identical(Value a, Value b);

std::string text(Value value);

/// Records operations, and runs all that are waiting when one is read, so that they share kernels.
class Batch {
 public:
  explicit Batch(fusemat::detail::Mode mode = {}) : mode_(mode) {}

  /// `values`, which `type` holds exactly, on the current device.
  static Ref input(const Values& values, DType type);

  Ref apply(Op op, DType result, std::vector<Ref> operands);
  Values read(const Ref& column);

 private:
  fusemat::detail::Mode mode_;
  std::vector<Ref> waiting_;
};

}  // namespace columns
