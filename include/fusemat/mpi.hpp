#pragma once

// Arrays across the ranks of an MPI program. Every rank must make each call, and a call that does not fit the others'
// throws on all of them. A result is on the device of the argument.

#include <tuple>

#include "fusemat/array.hpp"
#include "fusemat/detail/mpi/collectives.hpp"
#include "fusemat/reduce.hpp"

namespace fusemat::mpi {

/// How `all_reduce` combines the ranks' elements: as the function of that name does, and to the same type.
namespace op {

struct Sum {
  static constexpr std::string_view name = "sum";
  static auto of_rows(auto rows) { return fusemat::sum(std::move(rows), axis(0)); }
};
struct Prod {
  static constexpr std::string_view name = "prod";
  static auto of_rows(auto rows) { return fusemat::prod(std::move(rows), axis(0)); }
};
struct Min {
  static constexpr std::string_view name = "min";
  static auto of_rows(auto rows) { return fusemat::min(std::move(rows), axis(0)); }
};
struct Max {
  static constexpr std::string_view name = "max";
  static auto of_rows(auto rows) { return fusemat::max(std::move(rows), axis(0)); }
};

inline constexpr Sum sum;
inline constexpr Prod prod;
inline constexpr Min min;
inline constexpr Max max;

}  // namespace op

/// Combines the ranks' arrays, which have one shape, element by element. Every rank gets the same bits.
template <Expression E, class Op = op::Sum>
[[nodiscard]] auto all_reduce(const Communicator& ranks, E&& expression, Op /*unused*/ = {}) {
  using Rows = Matrix<detail::ElementOf<E>>;
  using Result = Array<detail::ElementOf<decltype(Op::of_rows(Rows()))>, detail::rank_of<E>>;
  const auto combine = [](detail::Ref rows) { return detail::node_of(Op::of_rows(Rows(std::move(rows)))); };
  return Result(detail::mpi::all_reduce(ranks, detail::node_of(std::forward<E>(expression)), Op::name, combine));
}

/// The array of rank `root`. The other ranks pass one of the same shape, which is not read, or a default array.
template <Expression E>
[[nodiscard]] auto broadcast(const Communicator& ranks, E&& expression, int root = 0) {
  return detail::ArrayFor<E>(detail::mpi::broadcast(ranks, detail::node_of(std::forward<E>(expression)), root));
}

/// The ranks' arrays end to end along the first axis, whose extent may differ between them. Scalars make a vector.
template <Expression E>
[[nodiscard]] auto all_gather(const Communicator& ranks, E&& expression) {
  using Result = Array<detail::ElementOf<E>, std::max(detail::rank_of<E>, 1)>;
  return Result(detail::mpi::all_gather(ranks, detail::node_of(std::forward<E>(expression))));
}

/// Whether the first rank and the last are neighbours.
enum class Ends : std::uint8_t { open, periodic };

/// Each rank holds a slab, in the order of the ranks along an axis, with a halo of `width` layers at each end. This
/// fills each halo with the neighbour's nearest layers that are not halo. At an open end the halo is left as it is.
template <class T, int Rank, class Axis = Axes<1>>
void exchange_halo(const Communicator& ranks, Array<T, Rank>& slab, Extent width = 1, const Axis& along = axis(0),
                   Ends ends = Ends::open) {
  static_assert(Rank > 0, "fusemat: a scalar has no halo; write all_gather or all_reduce");
  detail::mpi::Halos halos =
      detail::mpi::fetch_halos(ranks, slab.node(), width.value, detail::axis_number(along), ends == Ends::periodic);
  const auto fill = [&](const Range& layers, detail::Ref halo) {
    if (!halo) return;
    std::array<Range, Rank> box{};
    box[static_cast<std::size_t>(halos.axis)] = layers;
    std::apply([&](const auto&... each) { slab(each...) = Array<T, Rank>(std::move(halo)); }, box);
  };
  fill(range(0, width.value), std::move(halos.before));
  fill(range(-width.value, none), std::move(halos.after));
}

}  // namespace fusemat::mpi
