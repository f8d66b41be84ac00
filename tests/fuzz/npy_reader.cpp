// Whatever the bytes, the .npy reader must throw IoError or give what its header promised.

#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "fusemat/error.hpp"
#include "io/npy_format.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace io = fusemat::io;
  std::istringstream file(std::string(data, data + size));
  io::NpyHeader header;
  std::vector<char> elements;
  try {
    header = io::read_header(file);
    elements = io::read_elements(file, header);
  } catch (const fusemat::IoError&) {
    return 0;
  }
  std::istringstream saved(io::header_for(header.type, header.shape));
  const io::NpyHeader reloaded = io::read_header(saved);
  const bool whole = std::ssize(elements) == element_count(header.shape) * size_of(header.type);
  if (!whole || reloaded.type != header.type || reloaded.shape != header.shape) std::abort();
  return 0;
}
