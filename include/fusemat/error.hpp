#pragma once

#include <stdexcept>

namespace fusemat {

/// The base of everything that the library throws.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes or axes that do not fit the operation.
struct ShapeError : Error {
  using Error::Error;
};

/// An index out of range, literal or in an index array.
struct IndexError : Error {
  using Error::Error;
};

/// An argument or a setting with a value that cannot be used.
struct ValueError : Error {
  using Error::Error;
};

/// A NaN or an infinity made under `CheckFinite`.
struct FloatingPointError : Error {
  using Error::Error;
};

/// A matrix that is singular or not positive definite, or on which an iteration does not converge.
struct LinAlgError : Error {
  using Error::Error;
};

/// A file that cannot be read or written.
struct IoError : Error {
  using Error::Error;
};

/// Generated source that the run-time compiler refused, or no compiler at all.
struct CompileError : Error {
  using Error::Error;
};

/// A device that is missing, unusable or failing, or operands on different devices.
struct DeviceError : Error {
  using Error::Error;
};

/// An allocation that failed even after the pool was released.
struct OutOfMemory : Error {
  using Error::Error;
};

}  // namespace fusemat
