#pragma once

#include <fmt/format.h>

#include <string_view>

#include "base/shared_library.hpp"
#include "routines/dense/lapack.hpp"

namespace fusemat::routines::dense {

/// A subroutine of LAPACK or BLAS. It takes ints and letters by value, and arrays and results by address.
class Fortran {
 public:
  /// `name` lacks its first letter. Some have another for complex types.
  Fortran(const SharedLibrary& library, DType type, std::string_view name, std::string_view complex_name = {})
      : entry_(library.function<void*>(
            fmt::format("{}{}_", letter_for(type), is_complex(type) && !complex_name.empty() ? complex_name : name)
                .c_str())) {}

  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    // The length of each letter follows the other arguments, and none of these takes more than four.
    using Length = std::size_t;
    using Entry = void (*)(decltype(address_of(arguments))..., Length, Length, Length, Length);
    reinterpret_cast<Entry>(entry_)(address_of(arguments)..., 1, 1, 1, 1);
  }

 private:
  static const void* address_of(const void* array) { return array; }
  template <class Scalar>
    requires std::same_as<Scalar, int> || std::same_as<Scalar, char>
  static const void* address_of(const Scalar& scalar) {
    return &scalar;
  }

  void* entry_;
};

}  // namespace fusemat::routines::dense
