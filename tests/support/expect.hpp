#pragma once

// Checking the values of arrays, and the errors of operations.

#include <doctest/doctest.h>

#include <fusemat/fusemat.hpp>
#include <vector>

namespace fm = fusemat;

/// Checks that the expression throws `Exception`, with `text` somewhere in its message.
#define CHECK_REFUSED(Exception, text, ...) \
  CHECK_THROWS_WITH_AS(static_cast<void>(__VA_ARGS__), doctest::Contains(text), fm::Exception)

/// Where a check was written.
struct Line {
  Line(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), number(at) {}

  const char* file;
  int number;
};

/// What a result of type `E` is compared with. Without type_identity_t, clang 22 tries to deduce from it.
template <class E>
using Expected = std::type_identity_t<fm::detail::ArrayFor<E>>;

/// Collects results, and at the end of its scope evaluates them together and compares them with what was expected.
/// Results of one shape then share a kernel, which keeps the tests quick.
class Expect {
 public:
  Expect() = default;
  Expect(const Expect&) = delete;
  Expect& operator=(const Expect&) = delete;
  ~Expect() noexcept(false);

  /// The same shape and the same numbers: any NaN matches any other, but 0 does not match -0.
  template <fm::Expression E>
  void operator()(E&& result, const Expected<E>& expected, Line line = {}) {
    near(std::forward<E>(result), expected, 0, line);
  }

  /// The same shape, and numbers that differ by at most `tolerance` times the larger of 1 and the expected magnitude.
  template <fm::Expression E>
  void near(E&& result, const Expected<E>& expected, double tolerance = 1e-5, Line line = {}) {
    add(fm::detail::node_of(std::forward<E>(result)), expected.node(), fm::detail::type_in<E>, tolerance, line);
  }

 private:
  struct Entry {
    fm::detail::Ref expected;
    double tolerance;
    Line line;
  };

  void add(fm::detail::Ref result, fm::detail::Ref expected, fm::detail::DType type, double tolerance, Line line);

  std::vector<fm::detail::Ref> results_;
  std::vector<Entry> entries_;
};

/// Checks one result at once.
template <fm::Expression E>
void check(E&& result, const Expected<E>& expected, Line line = {}) {
  Expect{}(std::forward<E>(result), expected, line);
}

/// A stored array whose element at each row-major position is `rule(position)`, worked out on the host.
template <class T, std::size_t Rank, class Rule>
fm::Array<T, Rank> tabulate(const fm::detail::Braced<Rank>& extents, Rule rule) {
  const fm::Shape<Rank> shape = fm::detail::to_shape(extents);
  std::vector<T> elements(static_cast<std::size_t>(element_count(fm::detail::to_dims(shape))));
  for (std::size_t k = 0; k < elements.size(); ++k) elements[k] = static_cast<T>(rule(static_cast<std::int64_t>(k)));
  return fm::from_host(elements, shape);
}

/// A stored array of 0, 1, 2 and so on.
template <class T, std::size_t Rank>
fm::Array<T, Rank> counting(const fm::detail::Braced<Rank>& extents) {
  return tabulate<T>(extents, [](std::int64_t position) { return position; });
}

/// Makes the test case run twice: `const fm::Fusion fusion{on_then_off()};`.
bool on_then_off();

/// Whether `E` has elements of type `T`.
template <class T, class E>
constexpr bool yields = std::is_same_v<fm::detail::ElementOf<E>, T>;
