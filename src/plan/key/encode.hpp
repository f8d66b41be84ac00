#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "plan/key/entry.hpp"

namespace fusemat::plan {

class LateLengths;

/// A key, and the words that it leaves out.
struct Encoding {
  boost::container::small_vector<std::int64_t, 768> key;
  boost::container::small_vector<detail::Bits, 128> words;
};

/// No fewer than the axes of any node, than the operands of all of them with the keys of their bodies, and than the
/// words of those.
struct Bounds {
  int rank = 0;
  std::size_t operands = 0;
  std::size_t words = 0;
};

/// Appends `entries` to the key, as format.hpp says. `late` may be null.
void encode(std::span<Entry> entries, Bounds bounds, const LateLengths* late, Encoding& encoding);

}  // namespace fusemat::plan
