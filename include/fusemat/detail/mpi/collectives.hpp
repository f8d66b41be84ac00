#pragma once

// The collective operations, on nodes of any type and rank.

#include <functional>

#include "fusemat/detail/mpi/transfer.hpp"
#include "fusemat/detail/ops/access.hpp"

namespace fusemat::detail::mpi {

inline Ref broadcast(const Communicator& ranks, const Ref& node, int root) {
  const std::string what = fmt::format("broadcast from rank {}", root);
  std::vector<Dims> shapes = shapes_in_call(ranks, node, what);
  if (root < 0 || root >= ranks.size()) throw ValueError(fmt::format("{}: there are {} ranks", what, ranks.size()));
  const Dims shape = shapes[static_cast<std::size_t>(root)];
  std::replace(shapes.begin(), shapes.end(), Dims::filled(shape.size(), 0), shape);  // a default array takes any
  require_alike(shapes, what, -1, root);

  const bool sends = ranks.rank() == root;
  Ref own;
  Parcel parcel;
  on_every_rank(ranks, what, [&] {
    if (sends) own = detach(node);
    parcel = sends ? Parcel(ranks, own) : Parcel(ranks, node, shape);
  });
  for_each_piece(parcel.bytes(), [&](std::int64_t offset, int count) {
    check(MPI_Bcast(parcel.data() + offset, count, MPI_BYTE, root, ranks.handle()));
  });
  return sends ? own : std::move(parcel).unpack();
}

/// An array of `shape` made of every rank's `make_part()`, of which rank r has the elements from `bounds[r]` on.
inline Ref gather_parts(const Communicator& ranks, std::string_view what, const std::function<Ref()>& make_part,
                        const Dims& shape, std::vector<std::int64_t> bounds) {
  Parcel part;
  Parcel whole;
  on_every_rank(ranks, what, [&] {
    const Ref node = make_part();
    part = Parcel(ranks, node);
    whole = Parcel(ranks, node, shape);
    for (std::int64_t& bound : bounds) bound *= size_of(node->type);
  });
  gather_bytes(ranks, part, whole, bounds);
  return std::move(whole).unpack();
}

inline Ref all_gather(const Communicator& ranks, Ref node) {
  const std::vector<Dims> shapes = shapes_in_call(ranks, node, "all_gather");
  require_alike(shapes, "all_gather", 0);

  Dims joined = node->shape.empty() ? Dims{0} : node->shape;
  joined[0] = 0;
  std::vector<std::int64_t> bounds{0};
  for (const Dims& shape : shapes) {
    joined[0] += shape.empty() ? 1 : shape[0];
    bounds.push_back(bounds.back() + element_count(shape));
  }
  return gather_parts(ranks, "all_gather", [&] { return std::move(node); }, joined, std::move(bounds));
}

/// Each rank gets a share of the elements from all the ranks, as the rows of a matrix, and reduces it with `combine`;
/// then the shares are gathered. That moves no more bytes than MPI_Allreduce. Unlike it, it has the library's own types
/// and NaN rules, runs on the device, and gives every rank the same bits.
inline Ref all_reduce(const Communicator& ranks, Ref node, std::string_view name, Ref (*combine)(Ref rows)) {
  const std::string what = fmt::format("all_reduce with {}", name);
  require_alike(shapes_in_call(ranks, node, what), what);

  const Dims shape = node->shape;
  const std::int64_t count = element_count(shape);
  const std::int64_t element = size_of(node->type);
  const std::int64_t largest_share = (count + ranks.size() - 1) / ranks.size();
  const auto start = [&](int rank) { return std::min(rank * largest_share, count); };
  const auto share = [&](int rank) { return start(rank + 1) - start(rank); };

  Parcel mine;
  Parcel rows;
  on_every_rank(ranks, what, [&] {
    mine = Parcel(ranks, node);
    rows = Parcel(ranks, node, {ranks.size(), share(ranks.rank())});
  });
  const std::int64_t row_bytes = share(ranks.rank()) * element;
  Messages messages(ranks);
  std::vector<std::int64_t> bounds{0};
  for (int rank = 0; rank < ranks.size(); ++rank) {
    messages.receive(rank, rows.data() + rank * row_bytes, row_bytes);
    messages.send(rank, mine.data() + start(rank) * element, share(rank) * element);
    bounds.push_back(start(rank + 1));
  }
  messages.wait();
  mine = {};
  node = {};
  return gather_parts(ranks, what, [&] { return combine(std::move(rows).unpack()); }, shape, std::move(bounds));
}

/// What the ranks before and after have sent. Where there is no such rank, it is null.
struct Halos {
  int axis = 0;
  Ref before;
  Ref after;
};

inline Halos fetch_halos(const Communicator& ranks, const Ref& node, std::int64_t width, std::int64_t axis_number,
                         bool periodic) {
  const std::string what =
      fmt::format("exchange_halo of width {} on axis {}{}", width, axis_number, periodic ? ", periodic" : "");
  const std::vector<Dims> shapes = shapes_in_call(ranks, node, what);
  const int axis = ops::checked_axis(axis_number, shapes.front(), what);
  require_alike(shapes, what, axis);
  if (width < 1) throw ValueError(fmt::format("{}: the width must be at least 1", what));
  for (std::size_t rank = 0; rank < shapes.size(); ++rank) {
    if (shapes[rank][axis] / 3 >= width) continue;
    throw ShapeError(fmt::format("{}: the shape {} of rank {} has no room for two halos and as much again between them",
                                 what, to_string(shapes[rank]), rank));
  }

  const auto layers = [&](std::int64_t begin, std::int64_t end) {
    std::vector<Subscript> subscripts(static_cast<std::size_t>(axis), Subscript(all));
    subscripts.emplace_back(range(begin, end));
    return ops::subscript(node, subscripts);
  };
  Parcel first;
  Parcel last;
  Parcel before;
  Parcel after;
  on_every_rank(ranks, what, [&] {
    evaluate({&node, 1});  // or its edges would be computed now, and again with the rest
    const std::array edges{layers(width, 2 * width), layers(-2 * width, -width)};
    first = Parcel(ranks, edges[0]);
    last = Parcel(ranks, edges[1]);
    before = Parcel(ranks, node, edges[0]->shape);
    after = Parcel(ranks, node, edges[1]->shape);
  });

  const auto neighbour = [&](int rank) {
    if (periodic) return (rank + ranks.size()) % ranks.size();
    return rank >= 0 && rank < ranks.size() ? rank : MPI_PROC_NULL;
  };
  const int previous = neighbour(ranks.rank() - 1);
  const int next = neighbour(ranks.rank() + 1);
  // In this order the messages also match when both neighbours are one rank.
  Messages messages(ranks);
  messages.receive(previous, before.data(), before.bytes());
  messages.receive(next, after.data(), after.bytes());
  messages.send(next, last.data(), last.bytes());
  messages.send(previous, first.data(), first.bytes());
  messages.wait();
  return {axis, previous == MPI_PROC_NULL ? Ref() : std::move(before).unpack(),
          next == MPI_PROC_NULL ? Ref() : std::move(after).unpack()};
}

}  // namespace fusemat::detail::mpi
