#pragma once

// Arrays written out in nested braces.

#include <initializer_list>
#include <vector>

#include "fusemat/detail/ops/create.hpp"

namespace fusemat::detail {

template <class T, int Depth>
struct NestedList {
  using type = std::initializer_list<typename NestedList<T, Depth - 1>::type>;
};

template <class T>
struct NestedList<T, 0> {
  using type = T;
};

/// The lists that spell out an array of this rank. At rank 0, which has none, it is still a type.
template <class T, int Rank>
using Braces = typename NestedList<T, std::max(Rank, 1)>::type;

/// Gathers the elements and the shape of nested lists.
template <class T, int Rank>
class BraceReader {
 public:
  static Ref read(Braces<T, Rank> lists) {
    BraceReader reader;
    reader.add<0>(lists);
    while (reader.shape_.size() < Rank) reader.shape_.push_back(0);
    return ops::from_host(dtype_of<T>, reader.elements_.data(), std::ssize(reader.elements_), reader.shape_);
  }
  static Ref read_onto(Device device, Braces<T, Rank> lists) {
    const UseDevice there{device};
    return read(lists);
  }

 private:
  template <int Depth>
  void add(const typename NestedList<T, Rank - Depth>::type& item) {
    if constexpr (Depth == Rank) {
      elements_.push_back(item);
    } else {
      if (shape_.size() == Depth) shape_.push_back(std::ssize(item));
      ops::require_even_braces(Depth, shape_[Depth], std::ssize(item));
      for (const auto& inner : item) add<Depth + 1>(inner);
    }
  }

  Dims shape_;
  std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> elements_;
};

}  // namespace fusemat::detail
