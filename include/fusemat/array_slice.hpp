#pragma once

#include <vector>

#include "fusemat/detail/braces.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/part.hpp"
#include "fusemat/expression.hpp"

namespace fusemat {

/// `a(...)` of a non-const array. Assigned to in the statement that made it, it writes to the array; in every other use
/// it is the value that those elements had then.
///
/// Outside that statement the array may be gone, or be a parameter that nobody will read. So `a(...)` is const and only
/// a const rvalue writes: `auto` drops the const, and the write does not compile. `decltype(auto)` keeps it, and then
/// the write throws, because the slice is tied to a temporary of that statement.
///
/// With index arrays, `s(...)` of a span is one too, as no strides can say where its elements lie.
template <class T, int Rank, class Part = detail::Part>
class Slice : public detail::Readable<Slice<T, Rank, Part>, T, Rank, Part::borrows> {
 public:
  Slice(detail::Handle& array, std::span<const detail::Subscript> subscripts, detail::Statement& statement)
      : part_(array, subscripts, statement) {}
  Slice(detail::Handle& array, std::span<const detail::Subscript> subscripts, detail::Statement& statement,
        std::vector<detail::Ref> arrays)
      : part_(array, subscripts, statement, std::move(arrays)) {}
  Slice(const detail::ops::Layout& span, std::span<const detail::Subscript> subscripts, std::vector<detail::Ref> arrays)
      : part_(span, subscripts, std::move(arrays)) {}
  Slice(const Slice& other) : part_(other.node()) {}
  Slice(Slice&&) noexcept = default;
  ~Slice() = default;

  /// So that `condition ? a(0) : constant(0)` has a type.
  operator ReadOnly<T, Rank, Part::borrows>() const { return ReadOnly<T, Rank, Part::borrows>(node()); }

  template <Operand A>
  const Slice& operator=(A&& value) const&& {
    return assigned(detail::node_to_write<T, Rank>(std::forward<A>(value), "="));
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the value is taken before anything changes
  const Slice& operator=(const Slice& value) const&& { return assigned(value.node()); }
  const Slice& operator=(detail::Braces<T, Rank> elements) const&&
    requires(Rank > 0)
  {
    return assigned(detail::BraceReader<T, Rank>::read_onto(detail::device_of(node()), elements));
  }
  template <class... None>
  void operator=(detail::AnyRange /*unused*/) const&& {
    detail::refuse_host_range<None...>();
  }
  template <class A>
  void operator=(A&& /*unused*/) && {
    static_assert(detail::never<A>,
                  "fusemat: a slice that was returned or moved is a copy, so this write would be lost; write "
                  "a(...) = e in one statement, if need be in a function that takes the array by reference");
  }
  template <Operand A>
  const Slice& operator=(A&& /*unused*/) const& {
    static_assert(detail::never<A>,
                  "fusemat: a slice kept in auto is a copy, so this write would be lost; write a(...) = e in one "
                  "statement, or swap(a(i), a(j)) without std::, or declare fm::Array in place of auto");
    return *this;
  }

  using detail::Readable<Slice, T, Rank, Part::borrows>::operator();
  template <class... Indices>
  [[nodiscard]] auto operator()(const Indices&... indices) const&& {
    return this->part(std::move(*this).node(), indices...);
  }

  [[nodiscard]] detail::Extents extents() const { return detail::extents_or_zeros<Rank>(part_.shape()); }
  [[nodiscard]] detail::Ref node() const& { return detail::or_empty<T, Rank>(part_.value()); }
  [[nodiscard]] detail::Ref node() const&& { return part_.is_in_its_statement() ? part_.take() : node(); }
  [[nodiscard]] detail::Ref node() && { return detail::or_empty<T, Rank>(part_.take()); }

  [[nodiscard]] detail::ops::Footprint footprint(std::string_view what) const { return part_.footprint(what); }
  void expect_update(detail::Extents operand) const { part_.expect_update(operand); }
  void overwrite(detail::Ref value, std::string_view what) const&& { part_.overwrite(std::move(value), what); }
  void overwrite(detail::Ref value, std::string_view what) && = delete;

 private:
  const Slice& assigned(detail::Ref value) const {
    part_.overwrite(std::move(value), "=");
    return *this;
  }

  mutable Part part_;  ///< changed through const only in the statement that made the slice
};

}  // namespace fusemat
