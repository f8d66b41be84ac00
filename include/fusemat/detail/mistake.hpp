#pragma once

// The parameters of overloads that exist only to say what to write. Such an overload is a template, and each of its
// arguments needs a conversion, so any other function that fits is preferred to it, the user's own included.

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace fusemat::detail {

/// Any argument, or any list of them in braces.
struct Anything {
  template <class... Arguments>
  Anything(const Arguments&... /*unused*/) {}
};

struct AnyExpression {
  template <class E, class = typename E::ExpressionTag>
  AnyExpression(const E& /*unused*/) {}
};

/// A container, a `std::span` or a built-in array.
struct AnyRange {
  template <class R>
    requires requires(const R& range) { std::begin(range); }
  AnyRange(const R& /*unused*/) {}
};

template <std::size_t Size>
struct Text {
  constexpr Text(const char (&text)[Size]) { std::copy_n(text, Size, characters); }

  char characters[Size]{};
};

/// Puts advice in the signature of a deleted function, which the compiler quotes. This is for functions that generic
/// code tests for, and so must not find; others have a `static_assert`.
template <Text>
struct Advice {};

}  // namespace fusemat::detail
