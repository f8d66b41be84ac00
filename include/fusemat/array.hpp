#pragma once

#include "fusemat/array_slice.hpp"
#include "fusemat/detail/braces.hpp"
#include "fusemat/detail/evaluate.hpp"
#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/expression.hpp"
#include "fusemat/span.hpp"

namespace fusemat {
namespace detail {

/// What converts to an `Array` implicitly. Keeping to this lets functions overload on rank and on kind.
template <class A, class T, int Rank>
concept SameRankAndNeedsNoCast = Operand<A> && rank_of<A> == Rank && assignable(operand_type<A>, dtype_of<T>);

}  // namespace detail

/// A row-major array with value semantics. Copies are O(1), and its elements are computed when they are first needed.
template <class T, int Rank>
class Array : public detail::Readable<Array<T, Rank>, T, Rank, false> {
  using Omitted = detail::Omitted;

 public:
  /// An empty array; at rank 0, the number 0.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;

  /// As `Matrix<float> m{{1, 2}, {3, 4}}`.
  Array(detail::Braces<T, Rank> elements)
    requires(Rank > 0)
      : handle_(detail::BraceReader<T, Rank>::read(elements)) {}

  template <detail::SameRankAndNeedsNoCast<T, Rank> A>
    requires(!std::same_as<std::remove_cvref_t<A>, Array>)
  Array(A&& value) : handle_(detail::detach(whole(std::forward<A>(value)))) {}

  /// Explains why `value` does not convert.
  template <Expression E>
    requires(!detail::SameRankAndNeedsNoCast<E, T, Rank>)
  explicit Array(E&& value) : handle_(whole(std::forward<E>(value))) {}

  template <std::integral Size, Element... More>
    requires(Rank == 1 || (Rank > 1 && (std::integral<More> && ...)))
  explicit Array(Size /*unused*/, More... /*unused*/) {
    static_assert(detail::never<Size>,
                  "fusemat: no constructor takes a size; write zeros<T>({rows, cols}) or full(shape, value)");
  }
  template <class... None>
  explicit Array(detail::AnyRange /*unused*/) {
    detail::refuse_host_range<None...>();
  }

  template <class U, class = detail::Advice<"fusemat: a container is not an array; write from_host(range)">>
    requires(Rank > 0)
  Array(const std::vector<U>&) = delete;

  /// Holds `node`, which has this type and rank and does not borrow.
  explicit Array(detail::Ref node) : handle_(std::move(node)) {}

  /// Assignment takes the shape of the value.
  Array& operator=(const Array& other) & { return *this = Array(other); }
  Array& operator=(Array&& other) & noexcept {
    handle_ = std::move(other.handle_);
    if (handle_.ref()) detail::mark_assigned(handle_.ref());
    return *this;
  }
  template <Operand A>
    requires(!std::same_as<std::remove_cvref_t<A>, Array>)
  Array& operator=(A&& value) & {
    detail::ops::assign(handle_, whole(std::forward<A>(value)));
    return *this;
  }
  template <class... None>
  void operator=(detail::AnyRange /*unused*/) & {
    detail::refuse_host_range<None...>();
  }
  template <Operand A>
  void operator=(A&& /*unused*/) && {
    static_assert(detail::never<A>, "fusemat: a write to a temporary would be lost; write to a named array");
  }

  using detail::Readable<Array, T, Rank, false>::operator();

  /// A `Slice`. The subscripts are spelt out because no default argument can follow a pack, and only a default argument
  /// makes a temporary that ends with the caller's statement.
  template <class A = Omitted, class B = Omitted, class C = Omitted, class D = Omitted, class E = Omitted,
            class F = Omitted, class G = Omitted, class H = Omitted, class I = Omitted, class J = Omitted>
  [[nodiscard]] const Slice<T, detail::subscripted_rank<Rank, A, B, C, D, E, F, G, H, I, J>()> operator()(
      const A& a = A(), const B& b = B(), const C& c = C(), const D& d = D(), const E& e = E(), const F& f = F(),
      const G& g = G(), const H& h = H(), const I& i = I(), const J& j = J(), detail::Statement&& statement = {}) & {
    const auto subscripts = detail::to_subscripts(a, b, c, d, e, f, g, h, i, j);
    if constexpr (detail::has_index_arrays<A, B, C, D, E, F, G, H, I, J>) {
      return {filled_handle(), subscripts, statement, detail::arrays_among(a, b, c, d, e, f, g, h, i, j)};
    } else {
      return {filled_handle(), subscripts, statement};
    }
  }

  [[nodiscard]] Device device() const { return detail::device_of(node()); }

  /// Evaluates the array. The span is valid until the array is written or destroyed.
  [[nodiscard]] Span<const T, Rank> span() const {
    const detail::Ref value = node();
    return Span<const T, Rank>(layout_in(detail::buffer_of(value), value));
  }

  /// Evaluates the array into memory that no copy shares. The span is valid until the array is next used in any way.
  [[nodiscard]] const Span<T, Rank> mutable_span() & {
    detail::Buffer memory = detail::unowned(detail::unshare(filled_handle()));
    return Span<T, Rank>(layout_in(std::move(memory), handle_.ref()));
  }

  [[nodiscard]] detail::Extents extents() const { return detail::extents_or_zeros<Rank>(handle_.ref()); }
  [[nodiscard]] detail::Ref node() const& { return detail::or_empty<T, Rank>(handle_.ref()); }
  [[nodiscard]] detail::Ref node() && { return detail::or_empty<T, Rank>(handle_.take()); }
  void overwrite(detail::Ref value, std::string_view what) & {
    detail::ops::assign(handle_, detail::ops::broadcast_to(std::move(value), filled_handle().ref()->shape, what));
  }

 private:
  template <class A>
  static detail::Ref whole(A&& value) {
    static_assert(Expression<A> || Rank == 0,
                  "fusemat: a scalar has no shape to give the array; write a(all) = value, or full(shape, value)");
    static_assert(!Expression<A> || detail::rank_of<A> == Rank,
                  "fusemat: the ranks differ; declare fm::Array a = e to deduce the rank, or write reshape(e, shape), "
                  "or broadcast with a(all) = e");
    return detail::node_to_write<T, detail::rank_of<A>>(std::forward<A>(value), "=");
  }

  static detail::ops::Layout layout_in(detail::Buffer memory, const detail::Ref& value) {
    return {value->type, value->shape, row_major_strides(value->shape), std::move(memory), detail::device_of(value)};
  }

  detail::Handle& filled_handle() {
    if (!handle_.ref()) handle_ = detail::Handle(node());
    return handle_;
  }

  detail::Handle handle_;  ///< null in a default or moved-from array
};

template <Expression E>
Array(E&&) -> Array<detail::ElementOf<E>, detail::rank_of<E>>;

template <class T>
using Scalar = Array<T, 0>;
template <class T>
using Vector = Array<T, 1>;
template <class T>
using Matrix = Array<T, 2>;

namespace detail {

/// What a function of `Inputs` returns: an array, unless it has yet to read a span.
template <class T, int Rank, class... Inputs>
using Result = std::conditional_t<any_borrows<Inputs...>, ReadOnly<T, Rank, true>, Array<T, Rank>>;

/// A result with the elements of `E`, by default at its rank too.
template <class E, int Rank = rank_of<E>>
using Like = Result<ElementOf<E>, Rank, E>;

template <class E>
using ArrayFor = Array<ElementOf<E>, rank_of<E>>;

}  // namespace detail
}  // namespace fusemat
