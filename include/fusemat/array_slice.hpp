#pragma once

#include "fusemat/detail/braces.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/tie.hpp"
#include "fusemat/expression.hpp"

namespace fusemat {

/// `a(...)` of a non-const array. Assigned to in the statement that made it, it writes to the array; in every other use
/// it is the value that those elements had then.
///
/// Outside that statement the array may be gone, or be a parameter that nobody will read. So `a(...)` is const and only
/// a const rvalue writes: `auto` drops the const, and the write does not compile. `decltype(auto)` keeps it, and then
/// the write throws, because the slice is tied to a temporary of that statement.
template <class T, int Rank>
class Slice : public detail::Readable<Slice<T, Rank>, T, Rank, false> {
 public:
  Slice(detail::Handle& array, const detail::ops::Selection& part, detail::Tie& statement)
      : held_(detail::view(array.ref(), part.shape, part.picks)), array_(&array), part_(part), statement_(&statement) {}
  Slice(const Slice& other) : held_(other.node()) {}
  Slice(Slice&&) noexcept = default;
  ~Slice() = default;

  /// So that `condition ? a(0) : constant(0)` has a type.
  operator ReadOnly<T, Rank, false>() const { return ReadOnly<T, Rank, false>(node()); }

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

  using detail::Readable<Slice, T, Rank, false>::operator();
  template <class... Indices>
  [[nodiscard]] auto operator()(const Indices&... indices) const&& {
    return this->part(std::move(*this).node(), indices...);
  }

  [[nodiscard]] detail::Extents extents() const {
    return statement_.holds() ? part_.shape : detail::extents_or_zeros<Rank>(held_.ref());
  }
  /// After a write it has the new elements, as in `a(0) = a(1) = 0`.
  [[nodiscard]] detail::Ref node() const& {
    if (!held_.ref() && statement_.holds()) return detail::ops::part_of(*array_, part_, "=");
    return detail::or_empty<T, Rank>(held_.ref());
  }
  [[nodiscard]] detail::Ref node() const&& { return held_.ref() && statement_.holds() ? held_.take() : node(); }
  [[nodiscard]] detail::Ref node() && { return detail::or_empty<T, Rank>(held_.take()); }

  [[nodiscard]] detail::ops::Footprint footprint(std::string_view what) const {
    return detail::ops::footprint(array(what), part_);
  }
  void overwrite(detail::Ref value, std::string_view what) const&& {
    detail::Handle& target = array(what);
    held_ = {};  // with the old elements still held, the write could not reuse their memory
    detail::ops::assign_part(target, part_, std::move(value), what);
  }
  void overwrite(detail::Ref value, std::string_view what) && = delete;

 private:
  [[nodiscard]] detail::Handle& array(std::string_view what) const {
    if (!statement_.holds()) detail::ops::refuse_late_write(what);
    return *array_;
  }
  const Slice& assigned(detail::Ref value) const {
    std::move(*this).overwrite(std::move(value), "=");
    return *this;
  }

  mutable detail::Handle held_;  ///< changed through const only in the statement that made the slice
  detail::Handle* array_ = nullptr;
  detail::ops::Selection part_;
  detail::Tie statement_;
};

}  // namespace fusemat
