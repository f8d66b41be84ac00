#pragma once

// The bytes of a .npy file, apart from arrays and devices. Faults throw IoError with the cause alone.

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "fusemat/detail/dims.hpp"
#include "fusemat/detail/dtype.hpp"

namespace fusemat::io {

inline constexpr std::size_t max_header_bytes = 65535;

struct NpyHeader {
  detail::DType type = detail::DType::Float32;
  detail::Dims shape;
  bool fortran_order = false;
  bool swapped = false;  ///< the byte order is not this machine's
};

NpyHeader read_header(std::istream& file);

/// The elements that follow `header`, in the file's axis order and this machine's byte order.
std::vector<char> read_elements(std::istream& file, const NpyHeader& header);

/// All that precedes the row-major elements of an array of any type but bfloat16.
std::string header_for(detail::DType type, const detail::Dims& shape);

}  // namespace fusemat::io
